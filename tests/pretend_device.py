"""A second device for machines that have none: CPU data that goes by the name of the meta device.

Within `PretendDevice()`, an operation that mixes its tensors with CPU tensors raises, as it would on a GPU.
"""

from contextlib import ExitStack
from unittest.mock import patch

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._mode_utils import no_dispatch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

DEVICE = torch.device("meta")
aten = torch.ops.aten
COPIES = {aten.copy_.default, aten._to_copy.default}
TAKE_HOST_INDICES = {aten.index.Tensor, aten.index_put.default, aten.index_put_.default, aten._index_put_impl_.default}
WAIT_FOR_THE_DEVICE = ("_local_scalar_dense", "nonzero", "unique", "bincount", "masked_select")


class Remote(torch.Tensor):
    @staticmethod
    def __new__(cls, held):
        layout = {"strides": held.stride(), "storage_offset": held.storage_offset(), "dtype": held.dtype}
        remote = torch.Tensor._make_wrapper_subclass(cls, held.shape, device=DEVICE, **layout)
        remote.held = held
        return remote

    __torch_function__ = torch._C._disabled_torch_function_impl

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        return _run(operation, args, kwargs or {})


def _run(operation, args, kwargs):
    tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
    is_remote = any(isinstance(tensor, Remote) for tensor in tensors)
    if is_remote and operation not in COPIES:
        checked = [args[0], *args[2:3]] if operation in TAKE_HOST_INDICES else tensors
        if any(not isinstance(tensor, Remote) and tensor.dim() > 0 for tensor in checked):
            raise RuntimeError(f"{operation} was given tensors of two devices")
    if is_remote and torch.Tag.inplace_view in operation.tags:  # such as squeeze_, which changes the wrapper too
        with no_dispatch():
            operation(*args, **kwargs)
    if kwargs.get("device") is not None:
        is_remote, kwargs = kwargs["device"] == DEVICE, kwargs | {"device": torch.device("cpu")}
    given = {id(tensor.held if isinstance(tensor, Remote) else tensor): tensor for tensor in tensors}
    args, kwargs = tree_map_only(Remote, lambda remote: remote.held, (args, kwargs))
    result = operation(*args, **kwargs)
    if not is_remote:
        return result
    return tree_map_only(torch.Tensor, lambda held: given[id(held)] if id(held) in given else Remote(held), result)


class _FromPython(TorchFunctionMode):
    """Tensors that are made from Python values on the meta device would lose their data before any operation."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        if function is torch.tensor and kwargs.get("device") == DEVICE:
            return function(*args, **kwargs | {"device": "cpu"}).to(DEVICE)
        if function is torch.Tensor.new_tensor and isinstance(args[0], Remote):
            return torch.tensor(args[1], dtype=args[0].dtype).to(DEVICE)
        if function is torch.Tensor.__setitem__ and isinstance(args[0], Remote) and not torch.is_tensor(args[2]):
            args = (*args[:2], torch.tensor(args[2], dtype=args[0].dtype).to(DEVICE))
        if function is torch.Tensor.tolist:
            args = (args[0].cpu(),)
        return function(*args, **kwargs)


class PretendDevice(TorchDispatchMode):
    """`waits` counts the operations whose result the host would have to wait for."""

    def __enter__(self):
        self.waits, self._stack = 0, ExitStack()
        self._stack.callback(torch.__future__.set_overwrite_module_params_on_conversion, False)
        torch.__future__.set_overwrite_module_params_on_conversion(True)
        self._stack.enter_context(_FromPython())
        self._stack.enter_context(patch("torch.optim.adam._device_dtype_check_for_fused"))  # a list of real devices
        return super().__enter__()

    def __exit__(self, *raised):
        super().__exit__(*raised)
        self._stack.close()

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        comes_back = operation is aten._to_copy.default and kwargs.get("device") == torch.device("cpu")
        if args and isinstance(args[0], Remote):
            self.waits += comes_back or any(name in str(operation) for name in WAIT_FOR_THE_DEVICE)
        return _run(operation, args, kwargs)
