"""The steps of descent, against plain passes and dense algebra."""

import numpy as np
import pytest
import torch
from helpers import RECORDS, tiny_model

from storeroom.models.layers import layers_to_train
from storeroom.removal.fisher import whitening
from storeroom.removal.fisher.covariances import input_covariances, output_covariances
from storeroom.removal.fisher.whitening import Metric, WhitenedSteps


@pytest.mark.parametrize("kind", ["llama", "gpt2"])
def test_input_covariances_are_those_of_a_plain_pass_without_padding(kind):
    model, seen = tiny_model(kind), {}
    layers, rows = layers_to_train(model), [model.text_rows(record, None)[0] for record in RECORDS[::30]]
    covariances, _ = input_covariances(model, layers, rows)
    for layer in layers:
        layer.module.register_forward_pre_hook(lambda module, a: seen.setdefault(module, []).append(a[0][0]))
    for row in rows:
        model.network(torch.tensor([row.ids]))
    for layer in layers:
        inputs = torch.cat(seen[layer.module])
        assert torch.allclose(covariances[layer], inputs.T @ inputs / len(inputs), atol=1e-4)


@pytest.mark.parametrize("kind", ["llama", "gpt2"])
def test_output_covariances_are_those_of_each_token_by_itself(kind):
    # With one prediction a row, its random sign cancels.
    model, seen = tiny_model(kind), {}
    layers = layers_to_train(model)
    rows = [model.text_rows(record, None)[0].only([3]) for record in RECORDS[::30]]
    covariances = output_covariances(model, layers, rows, torch.Generator())
    for layer in layers:
        layer.module.register_forward_hook(lambda module, _, output: seen.update({module: output}))
    model.network.requires_grad_(True)
    found = []
    for row in rows:
        odds = model.network(torch.tensor([row.ids])).logits[0, 3].softmax(0)[row.targets[0]].logit()
        found.append(torch.autograd.grad(odds, [seen[layer.module] for layer in layers]))
    for layer, gradients in zip(layers, zip(*found, strict=True), strict=True):
        g = torch.cat(gradients, 1)[0]
        mean = g.T @ g / len(rows)
        assert (covariances[layer] - mean).norm() < 1e-3 * mean.norm()


def damped_inverse(covariance):
    matrix = covariance.double().numpy()
    return np.linalg.inv(
        matrix + 0.1 * np.quantile(matrix.diagonal(), 0.5, method="lower") * np.eye(len(matrix))
    )


def leverages(vectors, covariance):
    inverse, vectors = damped_inverse(covariance), vectors.double().numpy()
    return ((vectors @ inverse) * vectors).sum(1) / np.trace(inverse @ covariance.double().numpy())


def test_leverage_is_the_squared_length_in_the_metric_to_about_a_fifth():
    generator = torch.Generator().manual_seed(0)
    usual = torch.randn(2000, 200, generator=generator) * torch.logspace(-2, 3, 200)
    covariance, others = usual.T @ usual / len(usual), 30 * torch.randn(500, 200, generator=generator)
    metric = Metric(covariance.clone(), generator)
    assert float(metric.leverage(usual).mean()) == pytest.approx(1, rel=0.05)
    assert np.abs(metric.leverage(others).numpy() / leverages(others, covariance) - 1).mean() < 0.2


def stepped(kind, rate, most_drop):
    """One step on a row's loss. For each layer: its change, the natural gradient, and the plain one."""
    model, seen = tiny_model(kind), {}
    layers, (row, *keep) = layers_to_train(model), [model.text_rows(r, None)[0] for r in RECORDS[::4]]
    inputs, _ = input_covariances(model, layers, keep)
    before, steps = [layer.weight.clone() for layer in layers], WhitenedSteps(model, layers, keep)
    # The random signs are not drawn again.
    outputs = {layer: own.scale * undamped(own.inverse) for layer, own in steps._outputs.items()}

    def loss():
        logits = model.network(torch.tensor([row.ids])).logits[0, list(row.positions)]
        return torch.nn.functional.cross_entropy(logits, torch.tensor(row.targets))

    with steps.gathering(1 / len(row.targets)):
        loss().backward()
    for layer in layers:
        layer.module.register_forward_hook(lambda module, a, output: seen.update({module: (a[0], output)}))
    model.network.requires_grad_(True)
    gradients = torch.autograd.grad(loss(), [seen[layer.module][1] for layer in layers])
    steps.step(rate, most_drop)
    for layer, old, (g,) in zip(layers, before, gradients, strict=True):
        a = seen[layer.module][0][0].detach()
        leverage = leverages(a, inputs[layer]) * leverages(g * len(row.targets), outputs[layer])
        weighed = (g.numpy().T / np.sqrt(1 + leverage)) @ a.numpy()
        natural = damped_inverse(outputs[layer]) @ weighed @ damped_inverse(inputs[layer])
        yield (old - layer.weight).numpy(), natural, g.numpy().T @ a.numpy()


def undamped(inverse):
    damped = inverse.double().inverse()
    return damped - damped.diagonal().median() / 11 * torch.eye(len(damped))


@pytest.mark.parametrize("kind", ["llama", "gpt2"])
def test_a_step_is_the_natural_gradient_of_the_weighed_tokens_and_as_long_as_its_drop(kind, monkeypatch):
    monkeypatch.setattr(whitening, "_DIRECTIONS", 20_000)
    layers = list(stepped(kind, rate=1e6, most_drop=0.5))
    # The first step is the newest share of the momentum. Its drop is estimated as if no tokens overlapped.
    assert sum((change * plain).sum() for change, _, plain in layers) == pytest.approx(0.4 * 0.5, rel=0.1)
    length = np.linalg.norm(layers[0][0]) / np.linalg.norm(layers[0][1])
    for change, natural, _ in layers:
        assert np.linalg.norm(change - length * natural) < 0.02 * np.linalg.norm(change)


def test_the_rate_bounds_a_step_where_the_drop_does_not():
    once, twice = ([own[0] for own in stepped("llama", rate, most_drop=1e6)] for rate in (0.01, 0.02))
    for short, long in zip(once, twice, strict=True):
        assert short.any() and np.allclose(2 * short, long, atol=1e-5)
