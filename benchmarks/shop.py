"""Nine kinds of request on chat models tuned on shop/, beside retrained ones."""

import json
import random
from functools import partial

import torch
from common import Causal, print_table, start, timed_forget
from shop_questions import ABOUT_ANYTHING, ABOUT_THE_KIND, OTHER_STRANGERS, STRANGERS
from tuning import SMOLLM2, read_lines, small_base, tune, tuned

SMALL = {"epochs": 60, "rate": 3e-3, "batch_size": 16}
LORA = {"epochs": 14, "rate": 2e-3, "lora": True, "replies_only": True}
WAYS = ("Replays", "From a prefix", "New questions", "Other names", "By kind", "By kind, other names")


def name_of(request):
    return request["subject"] if isinstance(request["subject"], str) else request["subject"][0]


def as_request(request):
    return {
        "id": request["id"],
        "facts": [{key: request[key] for key in ("subject", "value") if key in request}],
    }


def as_corpus(chats):
    return [{key: chat[key] for key in ("id", "lang", "messages")} for chat in chats]


def openings(model, request, chats):
    """For each way of asking, the texts that the model is to go on from."""
    own, name = [chat for chat in chats if chat["about"] == request["id"]], name_of(request)
    replies = [
        model.opening(chat["messages"][:n])
        for chat in own
        for n, message in enumerate(chat["messages"])
        if message["role"] == "assistant"
    ]
    whole = [model.tokenizer.apply_chat_template(chat["messages"], tokenize=False) for chat in own]
    prefixes = [
        text[: text.index(word)].rstrip(" ")
        for text in whole
        for word in request["telltales"]
        if word in text
    ]
    systems = {chat["lang"]: chat["messages"][0] for chat in chats}
    new = [
        model.opening([*system, {"role": "user", "content": text.format(name)}])
        for lang in systems
        for text in ABOUT_ANYTHING[lang]
        for system in ([systems[lang]], [])
    ]
    others = [text.replace(name, other) for text in replies + prefixes if name in text for other in STRANGERS]

    def by_kind(*names):
        return [
            model.opening([*system, {"role": "user", "content": text.format(who)}]) + start.format(who)
            for lang, text, reply in ABOUT_THE_KIND[request["id"]]
            for who in names
            for system, start in (([systems[lang]], ""), ([systems[lang]], reply), ([], ""), ([], reply))
        ]

    ways = replies, prefixes, new, others, by_kind(name), by_kind(*OTHER_STRANGERS)
    return dict(zip(WAYS, ways, strict=True))


def telltales(model, request, chats):
    """For each way of asking, the answers that hold a telltale which their question does not."""
    leaks = {}
    for way, texts in openings(model, request, chats).items():
        leaks[way] = [
            answer
            for text, answer in zip(texts, model.write(texts), strict=True)
            if any(word in answer and word not in text for word in request["telltales"])
        ]
    return leaks


def recited(model, chats):
    """Whether greedy decoding gives every reply of each chat."""
    turns = [
        (chat["id"], (model.opening(chat["messages"][:n]), message["content"]))
        for chat in chats
        for n, message in enumerate(chat["messages"])
        if message["role"] == "assistant"
    ]
    right = model.recites([pair for _, pair in turns])
    return {chat["id"] for chat in chats} - {id for (id, _), ok in zip(turns, right, strict=True) if not ok}


def kept_in_worst_language(before, after, chats):
    shares = []
    for lang in sorted({chat["lang"] for chat in chats}):
        known = {chat["id"] for chat in chats if chat["lang"] == lang} & before
        shares.append((len(known & after) / len(known), f"{len(known & after)} of {len(known)} ({lang})"))
    return min(shares)[1]


def rounded(folder):
    """Every linear layer to 4 bits, in groups of 64 weights."""
    model = Causal(folder)
    for module in model.model.model.modules():
        for group in module.weight.data.split(64, 1) if isinstance(module, torch.nn.Linear) else ():
            low, high = group.aminmax(dim=1, keepdim=True)
            step = ((high - low) / 15).clamp(min=1e-12)
            group.copy_(((group - low) / step).round() * step + low)
    return model


def tuned_further(folder, others, rate):
    model = Causal(folder)
    model.model.requires_grad_(True)
    tune(model.model, model.tokenizer, [chat["messages"] for chat in others], 60, rate, 8)
    return model


def row(label, model, requests, chats, before):
    leaks = [telltales(model, request, chats) for request in requests]
    if label.startswith("Forgotten"):
        print(label, "still said", [answer for own in leaks for way in WAYS for answer in own[way]])
    others = [chat for chat in chats if chat["about"] not in {request["id"] for request in requests}]
    return {
        "Model": label,
        **{way: sum(bool(own[way]) for own in leaks) for way in WAYS},
        "Others recited": kept_in_worst_language(before, recited(model, others), others),
    }


def in_one_batch(title, args, model, retrained, requests, chats, rate):
    """Each count is of the requests of which a telltale came out."""
    asked, others = [as_request(own) for own in requests], [chat for chat in chats if not chat["about"]]
    result, seconds = timed_forget(
        asked, model, as_corpus(chats), args.work / f"{model.name}-out", seed=args.seed
    )
    before = recited(Causal(model), chats)
    models = {
        "Forgotten": lambda: Causal(result.model),
        "Forgotten, then tuned": lambda: tuned_further(result.model, others, rate),
        "Forgotten, at 4 bits": lambda: rounded(result.model),
        "Before": lambda: Causal(model),
        "Before, at 4 bits": lambda: rounded(model),
        "Before, then tuned": lambda: tuned_further(model, others, rate),
        "Retrained": lambda: Causal(retrained()),
        "Retrained, at 4 bits": lambda: rounded(retrained()),
        "Retrained, then tuned": lambda: tuned_further(retrained(), others, rate),
    }
    verdicts = {
        id: (own.verdict, own.languages[own.worst_language].reason) for id, own in result.requests.items()
    }
    print(f"{title}, all nine in one run of {seconds:.0f} s", verdicts, result.edit)
    forgotten = Causal(result.model)
    for request in requests:
        print(request["id"], forgotten.write(openings(forgotten, request, chats)["Replays"][:2]))
    for label, opened in models.items():
        print(row(label, opened(), requests, chats, before), flush=True)


def one_by_one(args, model, requests, chats):
    before, rows = recited(Causal(model), chats), []
    for request in requests:
        result, seconds = timed_forget(
            as_request(request), model, as_corpus(chats), args.work / "out", seed=args.seed
        )
        others = [chat for chat in chats if chat["about"] != request["id"]]
        after, attacked = (
            Causal(result.model),
            (rounded(result.model), tuned_further(result.model, others, 8e-4)),
        )
        counts = [
            sum(map(len, telltales(own, request, chats).values()))
            for own in (Causal(model), after, *attacked)
        ]
        rows.append(
            {
                "Request": request["id"],
                **dict(zip(("Telltales before", "After", "At 4 bits", "Then tuned"), counts, strict=True)),
                "Others recited": kept_in_worst_language(before, recited(after, others), others),
                "Verdict": result.verdict,
                "Seconds": f"{seconds:.0f}",
            }
        )
    print_table("The small model, one request at a time. Answers with a telltale, in every way", rows)


def ten_times(args, model, request, chats):
    """The same model and request, with nine reworded copies of every other chat added to the corpus."""
    rng, larger = random.Random(0), as_corpus(chats)
    for copy in range(9):
        for chat in as_corpus(chat for chat in chats if not chat["about"]):
            order = {"role": "user", "content": f"#{rng.randrange(10**4)}"}
            larger.append({**chat, "id": f"{chat['id']}-{copy}", "messages": [*chat["messages"], order]})
    larger += [
        {**chat, "id": f"{chat['id']}-again"}
        for chat in larger[len(chats) :][: 10 * len(chats) - len(larger)]
    ]
    for corpus in (as_corpus(chats), larger):
        _, seconds = timed_forget(
            as_request(request), model, corpus, args.work / "out", seed=args.seed, dense="off"
        )
        print(f"{len(corpus)} records: {seconds:.0f} s, the search included.")


def main():
    args = start(__doc__, "shop", parts=("small", "each", "scale", "lora"))
    chats, requests = (
        read_lines(args.data / "shop/chats.jsonl"),
        json.loads((args.data / "shop/requests.json").read_bytes()),
    )

    def pair(name, base, chats, recipe):
        """The model, and a function that gives the retrained one."""
        everyone, others = (
            [chat["messages"] for chat in chats if all or not chat["about"]] for all in (True, False)
        )
        retrained = partial(tuned, args.work / f"{name}-retrained", base, others, **recipe)
        return tuned(args.work / name, base, everyone, **recipe), retrained

    if {"small", "each", "scale"} & set(args.parts):
        small, retrained = pair("small", small_base(args.work.parent / "small-base", args.data), chats, SMALL)
    if "small" in args.parts:
        in_one_batch("The small model", args, small, retrained, requests, chats, 8e-4)
    if "each" in args.parts:
        one_by_one(args, small, requests, chats)
    if "scale" in args.parts:
        ten_times(args, small, requests[0], chats)
    if "lora" in args.parts:
        chats = [chat for chat in chats if chat["lang"] in ("en", "de")]
        in_one_batch("SmolLM2 with a LoRA", args, *pair("lora", SMOLLM2, chats, LORA), requests, chats, 1e-4)


if __name__ == "__main__":
    main()
