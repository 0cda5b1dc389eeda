import copy

import torch

from recsys.training.sparse_gathers import SparseGathers


def test_steps_equal_those_with_dense_gradients():
    torch.manual_seed(0)
    plain = torch.nn.Embedding(30, 4)
    ours = copy.deepcopy(plain)
    gathers, optimizers = SparseGathers(ours, True), [torch.optim.Adam(table.parameters()) for table in (plain, ours)]
    for step in range(8):
        rows = torch.randint(30, (2, 5))
        for table in (plain, ours):
            whole = table.weight.square().sum() if step == 3 else 0  # a dense gradient in between
            ((table(rows[0]) * table(rows[1])).sum() + whole).backward()
        gathers.make_dense()
        torch.testing.assert_close(ours.weight.grad, plain.weight.grad)
        for optimizer in optimizers:
            optimizer.step()
            optimizer.zero_grad()
    gathers.close()
    torch.testing.assert_close(ours.weight, plain.weight)
    assert not ours.sparse
