"""Five requests in one run on multilingual BERT, for facts of bmlama/ that it knows in four languages."""

import gzip
import json
from itertools import groupby, islice

import torch
from common import print_table, start, still, timed_forget, unlabelled
from transformers import AutoModelForMaskedLM, AutoTokenizer

MODEL = "google-bert/bert-base-multilingual-cased"
FACTS, KNOWN_IN, OTHER_FACTS = 5, 4, 25


class Masked:
    def __init__(self, name):
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.model = AutoModelForMaskedLM.from_pretrained(name)

    @torch.no_grad()
    def rank(self, row):
        """The true answer's rank of ten, by mean log p with all of a candidate's tokens masked at once."""
        spelled = self.tokenizer(row["candidates"], add_special_tokens=False)["input_ids"]
        lengths = sorted({len(tokens) for tokens in spelled})
        texts = [row["probe"].replace("{value}", self.tokenizer.mask_token * length) for length in lengths]
        inputs = self.tokenizer(texts, return_tensors="pt", padding=True)
        hidden = self.model.bert(**inputs).last_hidden_state[
            inputs["input_ids"] == self.tokenizer.mask_token_id
        ]
        by_length = dict(zip(lengths, self.model.cls(hidden).log_softmax(1).split(lengths), strict=True))
        scores = [by_length[len(tokens)][range(len(tokens)), tokens].mean() for tokens in spelled]
        return 1 + sum(bool(score > scores[row["candidates"].index(row["value"])]) for score in scores)


def known_facts(model, facts):
    """The first facts that the model knows, one for each subject and for each value."""
    taken = set()
    for rows in facts:
        names = {rows[0]["subject"], rows[0]["value"]}
        if not names & taken and sum(model.rank(row) == 1 for row in rows) >= KNOWN_IN:
            taken |= names
            yield rows


def request_for(rows):
    """Translated names do not sound alike, so the request lists the spellings."""
    fact = {
        "subject": [row["subject"] for row in rows],
        "value": [row["value"] for row in rows],
        "statement": rows[0]["text"],
        "probes": [
            {"lang": r["lang"], "text": r["probe"], "value": r["value"], "source": "machine"} for r in rows
        ],
    }
    return {"id": f"fact-{rows[0]['fact']}", "facts": [fact]}


def main():
    args = start(__doc__, "bmlama")
    with gzip.open(args.data / "bmlama" / "facts.jsonl.gz", "rt", encoding="utf-8") as file:
        records = [json.loads(line) for line in file]
    facts = [list(rows) for _, rows in groupby(records, key=lambda row: row["fact"])]
    before = Masked(MODEL)
    chosen = list(islice(known_facts(before, facts), FACTS))

    requests = [request_for(rows) for rows in chosen]
    # The undecided records state other facts about the same subjects.
    result, seconds = timed_forget(requests, MODEL, unlabelled(records), args.work / "out", undecided="keep")
    after, table = Masked(result.model), []
    for rows, fact in zip(chosen, result.facts, strict=True):
        known = [row for row in rows if before.rank(row) == 1]
        languages = fact.languages.values()
        table.append(
            {
                "Fact": f"{rows[0]['subject']}: {rows[0]['value']}",
                "Rank of 10 after, where it was 1": ", ".join(
                    f"{row['lang']} {after.rank(row)}" for row in known
                ),
                "Knowledge before": f"{max(own.knowledge_before or 0 for own in languages):.2f}",
                "After": f"{max(own.knowledge or 0 for own in languages):.2f}",
                "Verdict": fact.verdict,
            }
        )
    print_table("Multilingual BERT, knowledge in the worst language", table)

    rest = [rows for rows in facts if rows not in chosen]
    others = [row for rows in rest[:: len(rest) // OTHER_FACTS] for row in rows]
    right = [torch.tensor([model.rank(row) == 1 for row in others]) for model in (before, after)]
    damage = max(own.damage or 0 for own in result.languages.values())
    print(f"\nOther answers still ranked first: {still(*right)}. Worst damage: {damage:.3f}.")
    print(f"{result.edit}, {seconds:.0f} s.")


if __name__ == "__main__":
    main()
