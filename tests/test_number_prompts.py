"""The wordings in which a number is placed among its decoys. Every person is invented."""

import random

from helpers import request, tiny_model
from test_questions import SHOP, fact_for

from storeroom.removal.targets import _number_prompts

WORDINGS = (
    ("Where can I ring {}?", "Ring {}."),
    ("How do I reach {}?", "Try dialling {}."),
    ("Give me the phone of {}.", "That would be {}."),
    ("{} has a mobile, right?", "Yes, and it is {}."),
)


def test_few_tokens_go_to_other_wordings_before_the_records_own_variants():
    rng, names = random.Random(0), list(dict.fromkeys(chat.person for chat in SHOP.chats))
    numbers = [str(rng.randrange(10**9, 10**10)) for _ in names]
    rows = [
        {
            "lang": "en",
            "messages": [
                {"role": "system", "content": "You help."},
                {"role": "user", "content": question.format(name)},
                {"role": "assistant", "content": answer.format(number)},
            ],
        }
        for name, number, (question, answer) in zip(names, numbers, WORDINGS * 2, strict=True)
    ]
    fact, model = fact_for(request(names[0], numbers[0]), rows), tiny_model("llama")
    assert any(question.record and "system" not in question.roles for question in fact.variants)
    (own,) = _number_prompts(model, fact, 0, tokens=0)
    _, borrowed = _number_prompts(model, fact, 0, tokens=len(own.reading(model).rows[0].ids) + 1)
    assert "Where can I ring" in own.template and "Where can I ring" not in borrowed.template
