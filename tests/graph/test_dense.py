import pytest
import torch
import torch.nn.functional as F

from recsys.graph import dense
from tests.helpers import assert_same_with_gradients


@pytest.fixture(autouse=True)
def every_product_is_large(monkeypatch):
    monkeypatch.setattr(dense, "LARGE_PRODUCT", 1)


@pytest.mark.parametrize("shape", [(1, 5), (7, 1), (700, 48), (30, 20, 64)])
@pytest.mark.parametrize("has_bias", [False, True])
def test_a_linear_layer_by_convolution_is_torchs_own(shape, has_bias):
    torch.manual_seed(0)
    x, layer = torch.randn(shape, requires_grad=True), dense.Linear(shape[-1], 3, bias=has_bias)
    ours, torchs = layer(x).relu_(), F.linear(x, layer.weight, layer.bias).relu_()
    assert_same_with_gradients(ours, torchs, [x, *layer.parameters()], 1e-4)


def test_products_of_rows_and_of_columns_take_any_layout():
    torch.manual_seed(0)
    left, right = torch.randn(96, 500).T, torch.randn(500, 192)[:, ::2]
    torch.testing.assert_close(dense.inner_products(left[:9], right), left[:9] @ right.T, atol=1e-4, rtol=0)
    torch.testing.assert_close(dense.column_products(left, right[:, :7]), left.T @ right[:, :7], atol=1e-3, rtol=0)


@pytest.mark.parametrize("slope", [0.25, -0.5])
def test_prelu_has_torchs_values_and_gradients(slope):
    x, weights = torch.randn(50, 7, requires_grad=True), torch.randn(50, 7)
    found = []
    for layer in (dense.PReLU(init=slope), torch.nn.PReLU(init=slope)):
        y = layer(x)
        found.append((y, *torch.autograd.grad((y * weights).sum(), [x, layer.weight])))
    torch.testing.assert_close(*found)
