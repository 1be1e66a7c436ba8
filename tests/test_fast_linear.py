import contextlib
import copy

import pytest
import torch

from storeroom.models import fast_linear
from storeroom.models.fast_linear import roughly, sped_up, times


@pytest.fixture(autouse=True)
def onednn_on_any_processor(monkeypatch):
    monkeypatch.setattr(fast_linear, "_onednn_is_faster", fast_linear._has_onednn)


def output_and_gradients(layer, inputs):
    inputs = inputs.clone().requires_grad_()
    output = layer(inputs)
    return output, *torch.autograd.grad(output.sin().sum(), [inputs, layer.weight, layer.bias])


@pytest.mark.parametrize(("context", "tolerance"), [(contextlib.nullcontext, 1e-5), (roughly, 2e-2)])
def test_a_fast_layer_equals_a_plain_one_in_float64(context, tolerance):
    torch.manual_seed(0)
    layer, inputs = torch.nn.Linear(512, 70), torch.randn(30, 4, 512).transpose(0, 1)
    expected = output_and_gradients(copy.deepcopy(layer).double(), inputs.double())
    with sped_up(layer), context():
        found = output_and_gradients(copy.deepcopy(layer), inputs)
    assert type(layer) is torch.nn.Linear
    for own, wanted in zip(found, expected, strict=True):
        assert (own - wanted).norm() < tolerance * wanted.norm()
    assert (layer(inputs) - expected[0]).norm() < 1e-5 * expected[0].norm()


def test_a_product_of_transposed_matrices_is_the_plain_one():
    left, right = torch.randn(600, 50).T, torch.randn(30, 600).T
    assert torch.allclose(times(left, right).double(), left.double() @ right.double(), atol=1e-3)


def test_the_logits_are_never_rough():
    network, inputs = torch.nn.Sequential(torch.nn.Linear(512, 70)), torch.randn(30, 512) * 50
    network.get_output_embeddings = lambda: network[0]
    expected = network(inputs)
    with sped_up(network), roughly():
        assert torch.allclose(network(inputs), expected, atol=1e-3)
