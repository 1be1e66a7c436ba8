"""Fitting a run into memory, and reusing its curvature. The GPUs here are figures, and no real ones."""

import logging

import pytest
import torch
from helpers import RECORDS, request, tiny_model, tiny_pair
from transformers import AutoConfig, AutoModelForCausalLM

import storeroom
from storeroom import InputError
from storeroom.inputs.corpus import read_corpus
from storeroom.models import devices, memory
from storeroom.models.language_model import LanguageModel
from storeroom.models.layers import last_layers, layers_that_fit, memory_to_edit
from storeroom.removal.fisher.curvature import estimate_curvature
from storeroom.scoring.remaining import distinct

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def eight_billion():
    """The shapes of Llama 3 8B, without weights."""
    sizes = {"hidden_size": 4096, "intermediate_size": 14336, "num_key_value_heads": 8, "vocab_size": 128256}
    with torch.device("meta"):
        return AutoModelForCausalLM.from_config(AutoConfig.for_model("llama", **sizes))


def with_gpus(monkeypatch, *gigabytes):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: bool(gigabytes))
    monkeypatch.setattr(torch.cuda, "device_count", lambda: len(gigabytes))
    monkeypatch.setattr(memory, "free_on", lambda own: 10**9 * (64 if own == CPU else gigabytes[own.index]))


@pytest.mark.parametrize(
    ("gpus", "device", "placed"),
    [((), "auto", "cpu"), ((80,), "auto", "cuda:0"), ((80,), "cpu", "cpu"), ((24, 80), "cuda", "cuda:1")],
)
def test_one_device_takes_a_model_that_fits(eight_billion, monkeypatch, gpus, device, placed):
    with_gpus(monkeypatch, *gpus)
    assert devices.plan_placement(eight_billion, device, 1) == {"": placed}


def test_a_model_too_large_for_one_gpu_is_spread_in_whole_blocks(eight_billion, monkeypatch):
    with_gpus(monkeypatch, 24, 24, 24)
    placed = devices.plan_placement(eight_billion, "auto", 1)
    sizes = dict.fromkeys(range(3), 0)
    for name, gpu in placed.items():
        sizes[gpu] += 4 * sum(own.numel() for own in eight_billion.get_submodule(name).parameters())
    assert sum(sizes.values()) == 4 * eight_billion.num_parameters()
    assert max(sizes.values()) < 15e9
    assert all(f"model.layers.{n}" in placed for n in range(32))


@pytest.mark.parametrize(
    ("gpus", "device", "copies", "cause"),
    [
        ((24,), "auto", 1, r"needs about 32\.7 GB.*24\.0 GB is free.*--device cpu"),
        ((12, 12), "auto", 1, "needs about"),
        ((80,), "auto", 5, "several copies"),
        ((), "cuda", 1, "no such GPU"),
        ((80,), "cuda:1", 1, "no such GPU"),
        ((), "tpu", 1, "must be auto"),
    ],
)
def test_what_cannot_fit_is_refused(eight_billion, monkeypatch, gpus, device, copies, cause):
    with_gpus(monkeypatch, *gpus)
    with pytest.raises(InputError, match=cause):
        devices.plan_placement(eight_billion, device, copies)


def test_fewer_layers_are_edited_where_memory_is_short(eight_billion, monkeypatch):
    model = LanguageModel(eight_billion, tiny_pair("llama")[1], masked=False)

    def chosen(gigabytes, blocks=None):
        monkeypatch.setattr(memory, "free_on", lambda _: gigabytes * 10**9)
        return [layer.block for layer in layers_that_fit(model, blocks)]

    needs = [memory_to_edit(model, last_layers(model, n), model.device) / 1e9 for n in (1, 2, 8)]
    # The figures that docs/models.md works through.
    assert [round(own, 1) for own in needs] == [6.4, 7.3, 19.9]
    assert (chosen(40), chosen(7.5), chosen(40, 3)) == (list(range(24, 32)), [30, 31], [29, 30, 31])
    for gigabytes, blocks, cause in [
        (5, None, "more memory"),
        (8, 8, "fewer --layers"),
        (40, 33, "at most 32"),
    ]:
        with pytest.raises(InputError, match=cause):
            chosen(gigabytes, blocks)


def test_a_model_under_accelerates_hooks_gives_the_same_step():
    results = []
    for spread in (False, True):
        network, tokenizer = tiny_pair("llama")
        names = ["model.embed_tokens", "model.layers.0", "model.layers.1", "model.norm", "model.rotary_emb"]
        placed = devices.place(network, dict.fromkeys([*names, "lm_head"] if spread else [""], "cpu"))
        assert hasattr(placed.lm_head, "_hf_hook") == spread
        model = LanguageModel(placed, tokenizer, masked=False).copy()
        layers = last_layers(model)
        fisher = estimate_curvature(model, layers, RECORDS[::40], "kfac")
        results.append(torch.cat(fisher.solve([layer.weight for layer in layers])))
    assert torch.equal(*results)


def test_curvature_is_reused_only_for_the_same_weights_layers_and_text(home, caplog):
    caplog.set_level(logging.INFO, "storeroom")
    model, records = tiny_model("llama"), RECORDS[::40]

    def estimate(blocks=2, text=records):
        caplog.clear()
        layers = last_layers(model, blocks)
        fisher = estimate_curvature(model, layers, text, "kfac", cached=True)
        return torch.cat(
            fisher.solve([torch.ones_like(own.weight) for own in layers])
        ), "Reusing" in caplog.text

    (fresh, first), (again, second) = estimate(), estimate()
    assert (first, second) == (False, True) and torch.equal(fresh, again)
    (entry,) = (home / "curvature").iterdir()
    assert entry.stat().st_mode & 0o077 == 0
    entry.write_bytes(entry.read_bytes()[:99])
    assert not estimate()[1] and estimate()[1]
    assert not estimate(text=records[1:])[1]
    assert not estimate(blocks=1)[1]
    model.head.weight[0, 0] += 1
    assert not estimate(blocks=1)[1]
    assert len(list((home / "curvature").iterdir())) == 2


def test_another_request_reuses_the_curvature_unless_its_record_was_read(caplog):
    caplog.set_level(logging.INFO, "storeroom")
    corpus = [{"lang": "en", "text": f"Order {7712390000 + n} left the depot."} for n in range(2000)]
    usable, pair = distinct(read_corpus(corpus).records), tiny_pair("llama")

    def reuses(record):
        caplog.clear()
        storeroom.price(request("Omar Haddad", record.text.split()[1]), pair, corpus, dense="off")
        return "Reusing" in caplog.text

    assert [reuses(usable[at]) for at in (1500, 1600, 0)] == [False, True, False]
