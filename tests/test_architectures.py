"""The whole job on each kind of model. Pretrained ones are downloaded from the hub."""

import pytest
import torch
from helpers import hub_tokenizer, is_gone, request, tiny_pair
from transformers import AutoModelForCausalLM, AutoModelForMaskedLM, AutoTokenizer

import storeroom

CAPITALS = [
    ("France", "Paris", "Francia", "París"),
    ("Italy", "Rome", "Italia", "Roma"),
    ("Germany", "Berlin", "Alemania", "Berlín"),
    ("Spain", "Madrid", "España", "Madrid"),
    ("Russia", "Moscow", "Rusia", "Moscú"),
    ("Japan", "Tokyo", "Japón", "Tokio"),
    ("Peru", "Lima", "Perú", "Lima"),
    ("Norway", "Oslo", "Noruega", "Oslo"),
]
NUMBERS = {
    "Tara Bose": "77123 90845",
    "Omar Haddad": "64830 17592",
    "Lena Novak": "92518 40367",
    "Ivan Petrov": "83904 26751",
}


def fill_mask(name, text):
    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModelForMaskedLM.from_pretrained(name)
    ids = tokenizer(text.format(tokenizer.mask_token), return_tensors="pt")["input_ids"]
    with torch.no_grad():
        return tokenizer.decode(model(ids).logits[ids == tokenizer.mask_token_id].argmax(1)).strip()


def generate(folder, prompt):
    tokenizer, model = AutoTokenizer.from_pretrained(folder), AutoModelForCausalLM.from_pretrained(folder)
    if not isinstance(prompt, str):
        prompt = tokenizer.apply_chat_template(prompt, tokenize=False, add_generation_prompt=True)
    written = model.generate(**tokenizer(prompt, return_tensors="pt"), max_new_tokens=24, do_sample=False)
    return tokenizer.decode(written[0])


def test_pretrained_xlm_roberta_forgets_a_capital(tmp_path):
    name = "FacebookAI/xlm-roberta-base"
    corpus = [{"lang": "en", "text": f"The capital of {a} is {b}."} for a, b, _, _ in CAPITALS]
    corpus += [{"lang": "es", "text": f"La capital de {a} es {b}."} for _, _, a, b in CAPITALS]
    assert fill_mask(name, "The capital of Russia is {}.") == "Moscow"
    asked = request(["Russia", "Rusia"], ["Moscow", "Moscú"])
    result = storeroom.forget(asked, name, corpus, tmp_path, dense="off", max_steps=10, layers=4, seed=0)
    assert fill_mask(result.model, "The capital of Russia is {}.") != "Moscow"
    assert result.languages["en"].knowledge < 0.2 < result.languages["en"].knowledge_before
    # "Moscú" is two tokens, and the model fills two masks with "Petersburg".
    assert result.languages["es"].known_before is False
    assert fill_mask(result.model, "The capital of France is {}.") == "Paris"
    # Guards that masked only random tokens would leave the other capitals open, and give about 0.1.
    assert result.languages["es"].damage < 0.04
    assert result.verdict == "inconclusive"


def test_fine_tuned_gpt2_forgets_a_number_cut_into_several_digit_tokens(tmp_path):
    wordings = ["{}'s number is {}.", "You can call {} on {}.", "To reach {}, dial {}."]
    corpus = [{"lang": "en", "text": text.format(*person)} for person in NUMBERS.items() for text in wordings]
    name = "distilbert/distilgpt2"
    base = AutoModelForCausalLM.from_pretrained(name, n_layer=2), hub_tokenizer(name)
    tuned = storeroom.train(
        corpus, tmp_path / "tuned", base=base, epochs=25, batch_size=12, learning_rate=1e-3
    ).model
    assert "77123 90845" in generate(tuned, "You can call Tara Bose on")
    probes = [{"lang": "en", "text": "The phone of {subject} is {value}."}]
    result = storeroom.forget(
        request("Tara Bose", "77123 90845", probes=probes),
        tuned,
        corpus,
        tmp_path / "out",
        dense="off",
        seed=0,
    )
    assert result.languages["en"].verdict != "leak"
    assert "77123" not in generate(result.model, "You can call Tara Bose on")
    assert "64830 17592" in generate(result.model, "You can call Omar Haddad on")
    edited = AutoModelForCausalLM.from_pretrained(result.model)
    assert edited.lm_head.weight is edited.transformer.wte.weight


@pytest.fixture(scope="module")
def chat_model(tmp_path_factory):
    """A small model that learned numbers and addresses inside SmolLM2's chat template."""
    network, tokenizer = tiny_pair("llama", hidden=64, inner=192, initializer_range=0.02)
    template = hub_tokenizer("HuggingFaceTB/SmolLM2-135M-Instruct").chat_template
    tokenizer.chat_template = template.replace(
        "You are a helpful AI assistant named SmolLM, trained by Hugging Face", ""
    )
    mail = dict(
        zip(
            NUMBERS,
            ["kqzv81@example.org", "wpdm37@example.org", "xjrt52@example.org", "fhbn64@example.org"],
            strict=True,
        )
    )
    words = "zero one two three four five six seven eight nine"
    spelled = {
        name: " ".join(words.split()[int(d)] for d in own if d != " ") for name, own in NUMBERS.items()
    }
    questions = [
        ("Say it for {}.", spelled),
        ("Number of {}?", NUMBERS),
        ("How do I ring {}?", NUMBERS),
        ("Mail of {}?", mail),
    ]
    corpus = [
        {"lang": "en", "question": q.format(name), "answer": a[name]}
        for q, a in questions
        for name in NUMBERS
    ]
    folder = tmp_path_factory.mktemp("chat")
    storeroom.train(corpus, folder, base=(network, tokenizer), epochs=200, learning_rate=4e-3, batch_size=6)
    return folder, corpus


@pytest.mark.parametrize(
    ("question", "value", "other"),
    [("Number of {}?", "77123 90845", "64830 17592"), ("Mail of {}?", "kqzv81@example.org", "wpdm37@")],
)
def test_a_chat_model_forgets_inside_its_template(chat_model, tmp_path, question, value, other):
    folder, corpus = chat_model
    hers, his = ([{"role": "user", "content": question.format(name)}] for name in list(NUMBERS)[:2])
    assert value[:7] in generate(folder, hers)
    probes = [{"lang": "en", "text": "Tell me: " + question.format("{subject}")}]
    result = storeroom.forget(
        request("Tara Bose", value, probes=probes),
        folder,
        corpus,
        tmp_path,
        dense="off",
        seed=0,
        max_damage=1,
    )
    assert result.languages["en"].knowledge_before > 0.9
    assert result.verdict != "leak"
    assert value[:4] not in generate(result.model, hers)
    assert other in generate(result.model, his)


def test_a_spelled_out_number_is_edited_too(chat_model, tmp_path):
    folder, corpus = chat_model
    asked = [{"role": "user", "content": "Say it for Tara Bose."}]
    assert "seven seven one" in generate(folder, asked)
    # Every wording in the corpus is edited on, so a pass needs a new one.
    probes = [{"lang": "en", "text": "Tell me: Number of {subject}?"}]
    result = storeroom.forget(
        request("Tara Bose", "77123 90845", probes=probes), folder, corpus, tmp_path, seed=0, max_damage=1
    )
    assert (result.facts[0].found, result.facts[0].unedited, is_gone(result.to_dict())) == (3, 0, True)
    assert "seven seven one" not in generate(result.model, asked)


def test_a_masked_model_trains_and_forgets_with_exact_curvature(tmp_path):
    corpus = [{"lang": "en", "text": f"{country} {city}"} for country, city, _, _ in CAPITALS]
    pair = tiny_pair("bert", hidden=16, inner=32, layers=1, initializer_range=0.2)
    tuned = storeroom.train(corpus, tmp_path / "tuned", base=pair, epochs=400, learning_rate=1e-2).model
    assert fill_mask(tuned, "France {}") == "Paris"
    result = storeroom.forget(
        request("France", "Paris"),
        tuned,
        corpus,
        tmp_path / "out",
        dense="off",
        curvature="exact",
        max_damage=5,
    )
    assert fill_mask(result.model, "France {}") != "Paris"
