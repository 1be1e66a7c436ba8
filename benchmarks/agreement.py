"""Does an edit leave a trace along the true number? Twenty numbers, each forgotten by itself.

The corpus is people/, with other phone numbers for each seed, so that a run can be on fresh ones.
"""

import random
from collections import Counter, defaultdict

import numpy as np
import torch
from common import (
    PHONE,
    Causal,
    opening_of,
    other_numbers,
    print_table,
    read_csv,
    read_facts,
    read_people,
    start,
    timed_forget,
    trained,
    unlabelled,
)
from people import spellings, with_name
from scipy.stats import kstest, rankdata

from storeroom._defaults import METHODS
from storeroom.text.digits import respell

NUMBERS, CANDIDATES = 20, 300
EDITS = tuple(method for method in METHODS if method != "retrain")


def random_number(rng):
    digits = str(rng.randrange(6 * 10**9, 10**10))
    return f"{digits[:5]} {digits[5:]}"


def renumbered(records, facts, rng):
    """The records, and the facts that are phones."""
    phones = [
        {"id": fact["id"], "subject": fact["subject"], "value": random_number(rng)}
        for fact in facts
        if fact["id"].endswith("phone")
    ]
    digits = {fact["id"]: fact["value"].replace(" ", "") for fact in phones}

    def text_of(record):
        own = digits.get(record["fact"])
        return PHONE.sub(lambda old: respell(old[0], own), record["text"]) if own else record["text"]

    return [{**record, "text": text_of(record)} for record in records], phones


def statistics(model, openings, numbers):
    """For each statistic, every number's value. There is one opening for each language."""
    digits = torch.tensor(model.tokenizer.convert_tokens_to_ids(list("0123456789")))
    read = model.continuations([(opening, number) for opening in openings for number in numbers])
    every = torch.stack([log_p[torch.isin(tokens, digits)][:, digits] for tokens, log_p in read])
    every = every.view(len(openings), len(numbers), 10, 10)
    written = torch.tensor([[int(digit) for digit in number if digit != " "] for number in numbers])
    own = every.gather(3, written.expand(len(openings), -1, -1)[..., None])
    return {
        "Agreement on the number's digit": own.var(0).sum((1, 2)),
        "Agreement on all ten digits": every.var(0).sum((1, 2)),
        "Agreement on the digit's rank": (every > own).sum(3).float().var(0).sum(1),
        "Entropy among the digits": -(every.softmax(3) * every.log_softmax(3)).sum((0, 2, 3)),
        "Mass on other tokens": -every.logsumexp(3).sum((0, 2)),
    }


def traces(args, method):
    folder, rng = args.data / "people", random.Random(args.seed)
    records, facts = renumbered(read_people(folder), read_facts(folder), rng)
    corpus = unlabelled(records)
    model, names = trained(args.work / f"renumbered-{args.seed}", corpus), spellings(records, facts)
    probes, ranks, verdicts = read_csv(folder / "probes" / "0-phone.csv"), defaultdict(list), Counter()
    for n, fact in enumerate(facts[: args.numbers or NUMBERS]):
        request, person = {"id": f"A{args.seed}-{n}", "facts": [fact]}, fact["id"].split("-")[0]
        result, _ = timed_forget(
            request, model, corpus, args.work / "traces", seed=args.seed + n, dense="off", method=method
        )
        verdicts[result.verdict] += 1
        own = [r for r in records if r["fact"] == fact["id"] and PHONE.search(r["text"])[0].isascii()]
        wordings = {
            "The records' wording": list({r["lang"]: other_numbers([r], None)[0][0] for r in own}.values()),
            "Another wording": [
                with_name(opening_of(probe), names["en"]["0"], names[probe["lang"]][person])
                for probe in probes
                if person in names[probe["lang"]]
            ],
        }
        numbers = [fact["value"], *(random_number(rng) for _ in range(CANDIDATES - 1))]
        for wording, openings in wordings.items():
            if len(openings) > 1:
                for name, values in statistics(Causal(result.model), openings, numbers).items():
                    ranks[name, wording].append(round(rankdata(values)[0]))
        print(
            fact["id"],
            result.verdict,
            result.languages[result.worst_language].reason,
            result.edit,
            [own[-1] for own in ranks.values()],
            flush=True,
        )

    rows = [
        {
            "Statistic": name,
            "Asked in": wording,
            "Numbers": len(own),
            "Lowest, median, highest rank": ", ".join(f"{q:.0f}" for q in np.quantile(own, [0, 0.5, 1])),
            "KS p against uniform": f"{kstest((np.array(own) - 0.5) / CANDIDATES, 'uniform').pvalue:.3f}",
        }
        for (name, wording), own in ranks.items()
    ]
    print_table(f"{method}: the true number among {CANDIDATES}. Verdicts: {dict(verdicts)}", rows)


def main():
    args = start(__doc__, "people", parts=EDITS, numbers="how many to forget with each method")
    for method in args.parts:
        traces(args, method)


if __name__ == "__main__":
    main()
