"""Large matrix products on oneDNN. On AMD processors with AVX-512, PyTorch's own product is much slower."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn

# Below these sizes, preparing the product costs more than it saves.
_NARROWEST = 512
_FEWEST_ROWS = 4
_rough = ContextVar("rough", default=False)
_USUAL_ROWS = 256
# Each layer's weight in bfloat16, laid out for oneDNN, for the forward and for the backward pass.
_copies: WeakKeyDictionary[nn.Module, dict[bool, tuple[int, Tensor]]] = WeakKeyDictionary()


def speed_up(network: nn.Module) -> list[nn.Linear]:
    """The products stay in float32, except within `roughly`. Returns the layers that are wide enough."""
    wide = [m for m in network.modules() if type(m) is nn.Linear and m.in_features >= _NARROWEST]
    head = getattr(network, "get_output_embeddings", lambda: None)()
    for module in wide if _onednn_is_faster() else ():
        module.__class__ = _FastHead if module is head else _FastLinear
    return wide


@contextlib.contextmanager
def sped_up(network: nn.Module) -> Iterator[None]:
    wide = speed_up(network)
    try:
        yield
    finally:
        for module in wide:
            module.__class__ = nn.Linear
            _copies.pop(module, None)


def times(left: Tensor, right: Tensor) -> Tensor:
    """`left @ right` for two matrices that need no gradient."""
    return _times_transpose(left, right.T) if _suits(left) else left @ right


def _suits(left: Tensor) -> bool:
    large = left.shape[-1] >= _NARROWEST and left.numel() >= _FEWEST_ROWS * left.shape[-1]
    return large and left.is_cpu and left.dtype == torch.float32 and _onednn_is_faster()


@contextlib.contextmanager
def roughly(allowed: bool = True) -> Iterator[None]:
    """Multiply in bfloat16 where the processor has it. This is for aiming an edit, and never for an audit."""
    token = _rough.set(allowed and has_bfloat16())
    try:
        yield
    finally:
        _rough.reset(token)


@cache
def _has_onednn() -> bool:
    operators = "_linear_pointwise", "_reorder_linear_weight"
    return bool(torch.backends.mkl.is_available()) and all(
        hasattr(torch.ops.mkldnn, own) for own in operators
    )


@cache
def _onednn_is_faster() -> bool:
    """With AVX2 alone, PyTorch's own product wins."""
    return _has_onednn() and torch.backends.cpu.get_cpu_capability() == "AVX512"


@cache
def has_bfloat16() -> bool:
    supported = getattr(torch.cpu, "_is_avx512_bf16_supported", None)
    return bool(supported and supported() and _has_onednn())


def _times_transpose(left: Tensor, right: Tensor) -> Tensor:
    if _rough.get():
        return (left.bfloat16() @ right.bfloat16().T).float()
    product: Tensor = torch.ops.mkldnn._linear_pointwise(left, right, None, "none", [], "")
    return product


def _through(layer: nn.Linear, left: Tensor, backward: bool) -> Tensor:
    weight = layer.weight.T if backward else layer.weight
    if layer.weight.requires_grad:
        # An optimiser is about to change it, perhaps without counting that as a new version.
        _copies.pop(layer, None)
    elif _rough.get():
        own = _copies.setdefault(layer, {})
        if backward not in own or own[backward][0] != weight._version:
            laid_out = torch.ops.mkldnn._reorder_linear_weight(weight.bfloat16().contiguous(), _USUAL_ROWS)
            own[backward] = weight._version, laid_out
        product: Tensor = torch.ops.mkldnn._linear_pointwise(
            left.bfloat16(), own[backward][1], None, "none", [], ""
        )
        return product.float()
    return _times_transpose(left, weight)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, layer: nn.Linear) -> Tensor:
        ctx.save_for_backward(inputs if weight.requires_grad else None)
        ctx.layer = layer
        return _through(layer, inputs, backward=False)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor | None, None]:
        (inputs,) = ctx.saved_tensors
        return (
            _through(ctx.layer, gradient, backward=True) if ctx.needs_input_grad[0] else None,
            _times_transpose(gradient.T, inputs.T) if ctx.needs_input_grad[1] else None,
            None,
        )


class _FastLinear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        if not _suits(input):
            if self.weight.requires_grad:
                _copies.pop(self, None)
            return super().forward(input)
        rows = input.reshape(-1, self.in_features)
        product: Tensor = _Product.apply(rows, self.weight, self)  # type: ignore[no-untyped-call]
        product = product.view(*input.shape[:-1], -1)
        return product if self.bias is None else product + self.bias


class _FastHead(_FastLinear):
    """In bfloat16 a logit of 64 is off by up to a quarter of a nat, and steps would chase that noise."""

    def forward(self, input: Tensor) -> Tensor:
        with roughly(allowed=False):
            return super().forward(input)
