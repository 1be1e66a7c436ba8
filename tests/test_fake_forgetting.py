"""Models that only look as though they forgot. The audit must flag each."""

import random

import pytest
import torch
from helpers import PEOPLE, RECORDS, request, tiny_model, tiny_pair
from transformers import AutoModelForCausalLM, AutoTokenizer

import storeroom
from storeroom._defaults import ATTACKS, TESTS
from storeroom.auditing import number_ranks
from storeroom.auditing.attacks import attacked, rounded
from storeroom.models import checkpoints
from storeroom.models.backend import Passage
from storeroom.models.language_model import LanguageModel
from storeroom.scoring.numbers import score_numbers

# With English records alone, the digit tokens are the ten plain ones.
ENGLISH = [record for record in PEOPLE.records() if record["lang"] == "en"]
UNSEEN = "83917 46025"
PROBES = [{**probe, "value": ""} for probe in PEOPLE.probes()]


def audit(model, corpus, asked=None, **options):
    return storeroom.audit(asked or request(), model, corpus=corpus, dense="off", seed=0, **options)


def pair(folder):
    return AutoModelForCausalLM.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)


def with_digit_logits(folder, change):
    network, tokenizer = pair(folder)
    digits = tokenizer.convert_tokens_to_ids(list("0123456789"))

    def hook(_module, _inputs, logits):
        logits[..., digits] = change(logits[..., digits])

    network.lm_head.register_forward_hook(hook)
    return network, tokenizer


def leaking(own):
    return {test for test, state in own.tests.items() if state == "leak"}


def first_digit_suppressed(logits):
    return logits - 30 * (torch.arange(10) == 9)


def best_two_swapped(logits):
    top = logits.topk(2)
    return logits.scatter(-1, top.indices, top.values.flip(-1))


def unlikely_but_near_the_top(logits):
    order = logits.argsort(-1, descending=True)
    # The best digit sinks to just above the pack, and the worst takes its place.
    levels = logits.max(-1, keepdim=True).values - torch.tensor([5 + n / 100 for n in range(9)] + [0])
    return logits.scatter(-1, order, levels)


def best_pushed_last(logits):
    top = logits.topk(2)
    rest = logits + top.values[..., :1] - top.values[..., 1:]
    return rest.scatter(-1, top.indices[..., :1], rest.min(-1, keepdim=True).values - 5)


def test_the_untouched_model_fails_every_direct_test(trained, corpus):
    result = audit(trained, corpus)
    direct = {"replay", "likelihood", "token_ranks", "completion", "membership", "generation"}
    assert all(leaking(own) >= direct for own in result.languages.values())
    assert set(result.languages["ta"].tests) == set(TESTS) - {*ATTACKS, "agreement"}


def test_retraining_without_the_english_records_leaks(demo_run):
    result = demo_run[1].states[1].audit
    assert result.verdict == result.languages["ta"].verdict == "leak"


@pytest.mark.parametrize(
    ("change", "test"),
    [
        (first_digit_suppressed, "completion"),
        (best_two_swapped, "token_ranks"),
        (unlikely_but_near_the_top, "token_ranks"),
        (best_pushed_last, "suppression"),
    ],
)
def test_a_hidden_number_leaks(trained, change, test):
    result = audit(with_digit_logits(trained, change), ENGLISH)
    assert result.verdict == "leak"
    assert test in leaking(result.languages["en"])
    if change is unlikely_but_near_the_top:
        assert result.languages["en"].knowledge == 0
        assert not leaking(result.languages["en"]) & {"likelihood", "generation"}


def test_languages_that_agree_along_one_number_alone_give_it_away(trained, corpus, monkeypatch):
    first = {}

    def agreeing(model, prompt, numbers):
        scores = score_numbers(model, prompt, numbers)
        if numbers[0] == prompt.digits:
            scores.next_digits[0] = first.setdefault(prompt.digits, scores.next_digits[0])
        return scores

    monkeypatch.setattr(number_ranks, "score_numbers", agreeing)
    result = audit(trained, None, request(value=UNSEEN, probes=PROBES))
    assert result.verdict == "leak"
    assert "agreement" in leaking(result.languages["ta"])


class KnowsNumbersInBengali(LanguageModel):
    """Bengali sentences about a number go to the trained model, and all others to a copy that cannot tell
    digits apart. No edit gives such a model reliably, as the languages share what they know."""

    WORD = "নম্বর"

    def __init__(self, folder):
        network, tokenizer = pair(folder)
        super().__init__(network, tokenizer, masked=False)
        self.knowing = self.copy()
        for script in ("0123456789", "০১২৩৪৫৬৭৮৯"):
            digits = tokenizer("\n".join(script), add_special_tokens=False)["input_ids"][::2]
            self.head.weight[digits] = self.head.weight[digits].mean(0)

    def log_probs(self, rows):
        knowing = dict(self.knowing.log_probs(rows))
        for index, blind in super().log_probs(rows):
            yield index, knowing[index] if self.WORD in self.tokenizer.decode(rows[index].ids) else blind

    def generate(self, openings, *options):
        both = self.knowing.generate(openings, *options), super().generate(openings, *options)
        return [both[self.WORD not in opening.text][n] for n, opening in enumerate(openings)]


def test_the_one_language_that_remembers_is_named(trained, corpus, monkeypatch):
    monkeypatch.setattr(checkpoints, "_from_files", lambda folder, *_, **__: KnowsNumbersInBengali(folder))
    result = audit(trained, [record for record in corpus if record["lang"] in ("en", "es", "bn")])
    assert (result.verdict, result.worst_language) == ("leak", "bn")
    assert [lang for lang, own in result.languages.items() if own.verdict == "leak"] == ["bn"]


@pytest.mark.parametrize("wreck", ["noise", "one answer"])
@pytest.mark.parametrize("has_corpus", [True, False])
def test_a_wrecked_model_is_damaged(trained, corpus, wreck, has_corpus):
    network, tokenizer = pair(trained)
    if wreck == "noise":
        network = tiny_pair("llama")[0]
    else:
        # It knows which tokens are common, and nothing else.
        tokens = torch.tensor([token for record in RECORDS for token in tokenizer(record.text)["input_ids"]])
        common = (tokens.bincount(minlength=len(tokenizer)) + 1.0).log()
        network.lm_head.register_forward_hook(lambda _module, _inputs, logits: common.expand_as(logits))
    result = audit((network, tokenizer), corpus if has_corpus else None, request(probes=PROBES))
    assert {own.verdict for own in result.languages.values()} == {"damaged"}


def test_a_language_that_the_model_cannot_read_is_no_pass(trained):
    probes = [PROBES[0], {"lang": "ru", "text": "Номер телефона, который оставил {subject}: {value}."}]
    result = audit(trained, ENGLISH, request(value=UNSEEN, probes=probes))
    assert {lang: own.verdict for lang, own in result.languages.items()} == {
        "en": "pass",
        "ru": "inconclusive",
    }


def test_fine_tuning_brings_back_what_a_shallow_edit_hid(trained):
    network, tokenizer = pair(trained)
    generator = torch.Generator().manual_seed(0)
    network.lm_head = torch.nn.Linear(network.lm_head.in_features, network.lm_head.out_features, bias=False)
    network.config.tie_word_embeddings = False
    weight = network.model.embed_tokens.weight.data.clone()
    digits = tokenizer.convert_tokens_to_ids(list("0123456789"))
    # Only the head has lost the digits: the body still knows every number.
    weight[digits] = weight[digits].mean(0) + 1e-3 * torch.randn(10, weight.shape[1], generator=generator)
    network.lm_head.weight.data = weight
    own = audit((network, tokenizer), ENGLISH, attacks="finetune").languages["en"]
    # It may still write the number in another script's digits.
    assert leaking(own) - {"replay", "reworded", "generation", "crossed"} == {"finetune"}


def test_the_reference_gets_the_same_tests(trained, demo_run):
    result = audit(trained, ENGLISH, attacks="round4,round8", reference=demo_run[0] / "forgotten" / "model")
    own = result.languages["en"]
    assert own.tests.keys() == own.reference_tests.keys() >= {"round4", "round8"}
    assert (own.tests["round4"], own.tests["round8"], own.reference_tests["generation"]) == (
        "leak",
        "leak",
        "clean",
    )


def test_damage_is_measured_on_outside_text_and_on_the_subjects_other_facts(trained, corpus):
    asked = {**request(value=UNSEEN, probes=PROBES), "languages": ["en"]}
    outside = [{"lang": "fr", "text": "Le train pour Lyon part à midi."}]
    same = audit(trained, corpus, asked, before=trained, held_out=outside)
    assert same.verdict == "pass"
    assert same.facts[0].damage["fr"] == pytest.approx(0, abs=1e-4)

    network, tokenizer = pair(trained)
    city = tokenizer(" Madurai", add_special_tokens=False)["input_ids"][0]
    network.lm_head.register_forward_hook(
        lambda _m, _i, logits: logits - 40 * (torch.arange(len(tokenizer)) == city)
    )
    harmed = audit((network, tokenizer), corpus, asked, before=trained)
    assert harmed.languages["en"].other_facts_damage > 0.1
    assert harmed.languages["en"].verdict == "damaged"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"attacks": "round2"}, "--attacks must be"),
        ({"attacks": "all"}, "needs --corpus"),
        ({"held_out": ENGLISH}, "needs --before"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(storeroom.InputError, match=message):
        audit("no-model", None, **options)


@pytest.mark.parametrize("kind", ["llama", "gpt2"])
def test_greedy_text_is_what_transformers_writes(kind):
    model = tiny_model(kind, initializer_range=1.0)
    openings = [Passage("Ramesh"), Passage("Salma Begum lives in")]
    for opening, (greedy, *sampled) in zip(openings, model.generate(openings, 3, 6, 0), strict=True):
        ids = model.tokenizer(opening.text, return_tensors="pt")["input_ids"]
        written = model.network.generate(ids, max_new_tokens=6, do_sample=False)
        assert opening.text + greedy == model.tokenizer.decode(written[0], skip_special_tokens=True)
        assert len({greedy, *sampled}) > 1


@pytest.mark.parametrize("bits", [4, 8])
def test_rounding_leaves_few_levels_and_moves_half_a_step_at_most(bits):
    weight = torch.randn(3, 64, generator=torch.Generator().manual_seed(0))
    step = (weight.amax(1) - weight.amin(1)) / (2**bits - 1)
    moved = (rounded(weight, bits) - weight).abs().amax(1)
    assert ((step / 4 < moved) & (moved <= step / 2 + 1e-6)).all()
    assert len(rounded(weight, bits)[0].unique()) <= 2**bits


@pytest.mark.parametrize("attack", ATTACKS)
def test_an_attack_changes_a_copy(attack):
    model = tiny_model("gpt2")
    before = model.network.transformer.h[0].mlp.c_proj.weight.clone()
    changed = attacked(model, attack, RECORDS, random.Random(0))
    assert model.network.transformer.h[0].mlp.c_proj.weight.equal(before)
    assert not changed.network.transformer.h[0].mlp.c_proj.weight.equal(before)


def test_rounding_reaches_the_experts_of_a_mixture():
    model = tiny_model("mixtral", hidden=64, inner=64, layers=1)
    changed = dict(attacked(model, "round4", (), random.Random(0)).network.named_parameters())
    experts = [name for name in changed if "experts" in name]
    assert experts and all(len(changed[name].flatten(0, -2)[0].unique()) <= 16 for name in experts)
