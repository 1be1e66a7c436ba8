"""The constraints that keep the remaining records during a Fisher step."""

import random

import pytest
import torch
from helpers import RECORDS, tiny_model

from storeroom.models.layers import last_layers
from storeroom.removal.fisher.gradients import gradients
from storeroom.removal.guards import Guards


def guards_of(model, room):
    return Guards(model, {"en": [model.text_rows(record, None)[0] for record in RECORDS[::6]]}, room)


def plain_log_p(model, rows):
    each = (model.network(torch.tensor([row.ids])).logits[0, list(row.positions)] for row in rows)
    return torch.cat(list(each)).log_softmax(1)


def test_a_sample_is_worth_the_kl_from_the_model_as_it_was(monkeypatch):
    model = tiny_model("llama")
    monkeypatch.setattr("storeroom.scoring.predictions._TOP_TOKENS", model.vocabulary)
    (sample,) = guards_of(model, 200).constraints(random.Random(0))
    before, layers = plain_log_p(model, sample.rows), last_layers(model)
    layers[-1].weight.mul_(3)
    expected = (before.exp() * (before - plain_log_p(model, sample.rows))).sum(1).mean()
    assert expected > 0.01
    assert gradients(model, layers, [sample]).values[0] == pytest.approx(float(expected), rel=0.01)


def test_each_sample_is_new_and_fits_its_room_when_padded():
    guards, rng = guards_of(tiny_model("llama"), 200), random.Random(0)
    samples = [sample for _ in range(5) for sample in guards.constraints(rng)]
    assert len({tuple(sample.rows) for sample in samples}) == 5
    for sample in samples:
        assert 100 < len(sample.rows) * max(len(row.ids) for row in sample.rows) <= 200
    assert not guards_of(tiny_model("llama"), 0).constraints(rng)
