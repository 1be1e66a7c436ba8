"""Today's architectures and kinds of adapter, in tiny sizes. Every person here is invented."""

import functools
import json

import peft
import pytest
import torch
import transformers
from helpers import RECORDS, forget, request
from safetensors import SafetensorError
from safetensors.torch import load_file
from transformers import AutoConfig

import storeroom
from storeroom._types import TURN, Loading
from storeroom.models.backend import Passage
from storeroom.models.checkpoints import load_model, load_unmerged
from storeroom.models.layers import editable_layers
from storeroom.models.rows import Row
from storeroom.models.scratch import new_model
from storeroom.removal.fisher.covariances import input_covariances
from storeroom.removal.fisher.gradients import Tapped

pytestmark = pytest.mark.usefixtures("short_audits")

PEOPLE = {"Ramesh Iyer": "98401 23456", "Tara Bose": "77123 90845", "Omar Haddad": "61550 38217"}
CORPUS = [{"lang": "en", "text": f"{name} is on {number}."} for name, number in PEOPLE.items()]
SIZES = {
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 2,
    "head_dim": 16,
    "max_position_embeddings": 256,
    "initializer_range": 0.1,
}
EXPERTS = {"num_experts_per_tok": 2, "moe_intermediate_size": 16}
TOWER = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 3, "num_attention_heads": 2}
LINEAR = {
    "layer_types": ["linear_attention", "full_attention"],
    **{f"linear_{own}_head_dim": 8 for own in ("key", "value")},
    **{f"linear_num_{own}_heads": 2 for own in ("key", "value")},
}
# Each family's settings, and those of its tower if it has one.
FAMILIES = {
    "mixtral": ({"num_local_experts": 4}, None),
    "qwen2_moe": ({**EXPERTS, "num_experts": 4, "shared_expert_intermediate_size": 16}, None),
    "qwen3_moe": ({**EXPERTS, "num_experts": 4}, None),
    "gpt_oss": ({"num_local_experts": 4, "num_experts_per_tok": 2, "sliding_window": 8}, None),
    "glm4_moe": ({**EXPERTS, "n_routed_experts": 4}, None),
    "lfm2": ({"layer_types": ["conv", "full_attention"]}, None),
    "mamba": ({"state_size": 4}, None),
    "modernbert": ({}, None),
    "gemma3": ({"sliding_window": 8}, {**TOWER, "image_size": 32, "patch_size": 2}),
    "mistral3": ({"model_type": "mistral"}, {**TOWER, "model_type": "pixtral", "head_dim": 16}),
    "qwen3_5": (
        LINEAR,
        {**TOWER, "depth": 3, "num_heads": 2, "out_hidden_size": 32, "num_position_embeddings": 4},
    ),
}


@functools.cache
def tokenizer():
    made = new_model(RECORDS, 0).tokenizer
    made.mask_token = "<pad>"
    return made


def saved_base(kind, folder, **more):
    settings, tower = FAMILIES.get(kind, ({}, None))
    text = {**SIZES, "vocab_size": len(tokenizer()), "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
    text |= settings | more
    config = AutoConfig.for_model(kind, **({"text_config": text, "vision_config": tower} if tower else text))
    task = "ImageTextToText" if tower else "MaskedLM" if kind == "modernbert" else "CausalLM"
    torch.manual_seed(0)
    network = getattr(transformers, f"AutoModelFor{task}").from_config(config).eval()
    for part in (network, tokenizer()):
        part.save_pretrained(folder)
    return network


@pytest.mark.parametrize("kind", FAMILIES)
def test_a_family_is_read_as_it_reads_itself_and_is_saved_whole(kind, tmp_path):
    kind_of = type(saved_base(kind, tmp_path / "base"))
    tuned = storeroom.train(
        CORPUS, tmp_path / "tuned", base=tmp_path / "base", epochs=60, learning_rate=0.01
    ).model
    ours, own = load_model(tuned), kind_of.from_pretrained(tuned)
    assert [layer.block for layer in editable_layers(ours)] == [0, 1]

    # Long enough for the start that they share to be read only once.
    ids = [(*range(5, 75), *range(80 + n, 84 + 2 * n)) for n in range(3)]
    rows = [Row(row, (71, len(row) - 1), (0, 0)) for row in ids]
    for n, log_probs in ours.log_probs(rows):
        expected = own(input_ids=torch.tensor([ids[n]])).logits[0, list(rows[n].positions)].log_softmax(1)
        assert torch.allclose(log_probs, expected, atol=1e-3)
    if not ours.masked:
        texts = ["Tara", "Omar Haddad is on 6", "Ramesh Iyer is"]
        # These share a start that is longer than a sliding window.
        texts += [f"Tara Bose is on 77123 90845. Omar Haddad is on {end}" for end in ("6", "7", "61", "77")]
        openings = list(map(Passage, texts))
        for opening, (greedy, _) in zip(openings, ours.generate(openings, 1, 12, 0), strict=True):
            start = torch.tensor([ours.opening(opening)])
            written = own.generate(input_ids=start, max_new_tokens=12, do_sample=False, eos_token_id=2)
            assert greedy == tokenizer().decode(written[0, start.shape[1] :], skip_special_tokens=True)
        assert storeroom.audit(request(), tuned, corpus=CORPUS, dense="off", seed=0).verdict == "leak"

    result = forget(request(), tuned, CORPUS, tmp_path / "out", max_steps=2, max_damage=100)
    base, old, new = (
        load_file(own / "model.safetensors") for own in (tmp_path / "base", tuned, result.model)
    )
    changed = [key for key in old if not old[key].equal(new[key])]
    assert new.keys() == base.keys() and changed and not any("vis" in key for key in changed)
    assert any("routed experts" in note for note in result.notes) == any("experts" in key for key in base)


def saved_adapter(folder, tokens=None, **options):
    network = saved_base("llama", folder / "base", tie_word_embeddings=True)
    network = type(network).from_pretrained(folder / "base")
    if tokens:
        network.resize_token_embeddings(len(tokenizer()) + tokens, mean_resizing=False)
    wrapped = peft.get_peft_model(network, peft.LoraConfig(**{"target_modules": ["down_proj"], **options}))
    for weight in wrapped.parameters():
        if weight.requires_grad:
            weight.data += 0.1 * torch.randn_like(weight)
    wrapped.eval().save_pretrained(folder / "adapter", save_embedding_layers=bool(tokens))
    tokenizer().save_pretrained(folder / "adapter")
    return wrapped


ADAPTERS = {
    "on the head": {"target_modules": ["lm_head", "down_proj"]},
    "on the embeddings": {"target_modules": ["embed_tokens", "down_proj"]},
    "DoRA": {"use_dora": True},
    "trainable tokens": {"trainable_token_indices": [5, 6]},
    "a padded vocabulary": {"tokens": 40},
    "a whole new head": {"modules_to_save": ["lm_head"]},
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", ADAPTERS)
def test_an_adapter_is_the_model_that_is_served_and_can_be_edited(kind, tmp_path):
    wrapped, ids = saved_adapter(tmp_path, **ADAPTERS[kind]), torch.arange(1, 30)[None]
    ours = load_model(tmp_path / "adapter")
    ours.network.save_pretrained(tmp_path / "merged")
    for network in (ours.network, type(ours.network).from_pretrained(tmp_path / "merged")):
        assert torch.allclose(network(ids).logits, wrapped(ids).logits, atol=1e-4)

    result = forget(
        request(), tmp_path / "adapter", CORPUS, tmp_path / "out", adapter=True, max_steps=2, max_damage=100
    )
    old, new = (load_file(own / "adapter_model.safetensors") for own in (tmp_path / "adapter", result.model))
    assert new.keys() == old.keys() and not all(new[key].equal(old[key]) for key in old)


@pytest.mark.parametrize("length", [5, 7, 11])
def test_doras_own_pass_through_its_matrices_is_not_taken_for_text(length, tmp_path):
    saved_adapter(tmp_path, use_dora=True)
    model = load_unmerged(tmp_path / "adapter", Loading("cpu"))
    model.network.requires_grad_(False)
    layer, seen = editable_layers(model)[0], []
    row = Row(tuple(range(1, length + 1)), (length - 1,), (1,))
    covariances, _ = input_covariances(model, [layer], [row])
    layer.module.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))
    (kept,) = Tapped(model, [layer], model.batch([row])).inputs
    (tokens,) = (inputs[0] for inputs in seen if inputs.ndim == 3)
    assert torch.equal(kept, tokens)
    assert torch.allclose(covariances[layer], tokens.T @ tokens / length, atol=1e-6)


def test_an_adapters_revision_is_that_of_its_base(tmp_path, monkeypatch):
    saved_adapter(tmp_path, revision="step-7")
    asked, load = [], transformers.AutoModelForCausalLM.from_pretrained
    monkeypatch.setattr(
        transformers.AutoModelForCausalLM,
        "from_pretrained",
        lambda *a, **how: (asked.append(how), load(*a, **how))[1],
    )
    load_model(tmp_path / "adapter")
    assert asked[0]["revision"] == "step-7"


def test_no_kernel_comes_from_the_hub(tmp_path):
    saved_base("llama", tmp_path)
    config = json.loads((tmp_path / "config.json").read_bytes())
    (tmp_path / "config.json").write_text(
        json.dumps(config | {"attn_implementation": "someone/their-kernel"})
    )
    network = load_model(tmp_path).network.train()
    assert network.config._attn_implementation == "sdpa" and not getattr(network, "use_kernels", False)


def test_a_template_that_fails_is_reported(tmp_path):
    saved_base("llama", tmp_path)
    (tmp_path / "chat_template.jinja").write_text("{{ raise_exception('no') }}")
    chats = [{"question": f"{name}?", "answer": number, "lang": "en"} for name, number in PEOPLE.items()]
    assert any(
        "chat template" in note
        for note in storeroom.audit(request(), tmp_path, corpus=chats, dense="off").notes
    )
    assert load_model(tmp_path).score([Passage(f"a{TURN}b", ("user", "assistant"), ((2, 3),))])[0].spans


def test_a_full_disk_is_named(tmp_path, monkeypatch):
    def full(*_, **__):
        raise SafetensorError("Error while serializing: I/O error: No space left on device (os error 28)")

    saved_base("llama", tmp_path / "base")
    monkeypatch.setattr(transformers.PreTrainedModel, "save_pretrained", full)
    with pytest.raises(storeroom.InputError, match="No space left"):
        storeroom.train(CORPUS, tmp_path / "out", base=tmp_path / "base", epochs=1)
    assert not (tmp_path / "out").exists()
