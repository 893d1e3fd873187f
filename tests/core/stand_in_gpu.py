"""A GPU in name only. Its tensors are computed on the CPU, and refuse what a real device refuses.

So it shows where tensors are, and nothing of a GPU's kernels, rounding or speed. It poses as Apple's, which is the
strictest that Lightning picks by itself: it has no float64.
"""

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

GPU, CPU = torch.device("mps", 0), torch.device("cpu")
CROSSINGS = (Tensor.copy_, Tensor.data.__set__, torch._has_compatible_shallow_copy_type)


def tensors_in(values):
    return [value for value in tree_leaves(values) if isinstance(value, Tensor)]


def on_gpu(tensor):
    return getattr(tensor.untyped_storage(), "on_gpu", False)


def placed(values):
    for tensor in tensors_in(values):
        if tensor.dtype == torch.float64:
            raise TypeError("This GPU has no float64.")
        tensor.untyped_storage().on_gpu = True
    return values


def moved(tensor, *arguments, copy=False, **options):
    device, dtype, _, _ = torch._C._nn._parse_to(*arguments, **options)
    if like := tensors_in(arguments):
        there = on_gpu(like[0])
    elif device:
        there = device.type == GPU.type
    else:
        there = on_gpu(tensor)
    result = tensor.to(dtype or tensor.dtype, copy=copy or there != on_gpu(tensor))
    return placed(result) if there else result


class StandInGpu(TorchFunctionMode):
    def __torch_function__(self, function, types, arguments=(), options=None):
        options = options or {}
        if function == Tensor.device.__get__:
            return GPU if on_gpu(*arguments) else CPU
        if function == Tensor.is_cpu.__get__:
            return not on_gpu(*arguments)
        if function == Tensor.to:
            return moved(*arguments, **options)
        if function == Tensor.cpu:
            return moved(*arguments, CPU)
        if options.get("device") is not None:
            result = function(*arguments, **options | {"device": CPU})
            return placed(result.clone()) if torch.device(options["device"]).type == GPU.type else result

        operands = tensors_in([arguments, options])
        if function in CROSSINGS or not any(map(on_gpu, operands)):
            return function(*arguments, **options)
        if function in (Tensor.numpy, Tensor.__array__):
            raise TypeError("NumPy cannot read a GPU's tensor.")
        if function in (Tensor.__getitem__, Tensor.__setitem__):  # an index may stay on the CPU
            operands = tensors_in([arguments[0], arguments[2:]])
        if any(tensor.dim() and not on_gpu(tensor) for tensor in operands):
            raise RuntimeError(f"{function.__name__} got tensors on two devices.")
        return placed(function(*arguments, **options))
