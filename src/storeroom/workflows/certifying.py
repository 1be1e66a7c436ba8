"""The last stage: each request's audit and private files, for the handover to sign."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from storeroom._types import TURN, Request
from storeroom.auditing.check import Finding
from storeroom.auditing.summary import combine
from storeroom.evidence.certificate import Account
from storeroom.evidence.handover import Dossier, Handover
from storeroom.evidence.lineage import Lineage
from storeroom.results import AuditResult, worst
from storeroom.search.found import found_rows
from storeroom.workflows.pipeline import Audited
from storeroom.workflows.run_inputs import Batch
from storeroom.workflows.searching import Searched


def certify(
    handover: Handover, folder: Path, batch: Batch, searched: Searched, audited: Audited, account: Account
) -> tuple[AuditResult, dict[str, AuditResult]]:
    """The audit of the whole run and of each request. A run that left a request out is no pass."""
    corpus, audits = searched.sample, {}
    for request in batch.requests:
        facts = [fact for fact in audited.facts if fact.request == request.id]
        unreviewed = sum(fact.unreviewed for fact in facts)
        notes = [*audited.notes_on(request.id), *_undecided(unreviewed, searched, account)]
        audits[request.id] = audit = combine(facts, corpus.records, notes)
        dossier = Dossier(
            request=request,
            audit=audit,
            searched=searched.by_language(request),
            rows=found_rows({fact: searched.found[fact] for fact in request.facts}, corpus),
            records=list(dict.fromkeys(record for fact in request.facts for record in searched.erased(fact))),
            items=_items(request, audited),
        )
        handover.certify(folder, dossier, account, corpus.digest)
    removed = {r.id: [record for fact in r.facts for record in searched.erased(fact)] for r in batch.requests}
    if account.kind == "language_model":
        Lineage(account.before).hand_down(account.after, removed)
    undecided = _undecided(sum(fact.unreviewed for fact in audited.facts), searched, account)
    left_out = [f"Left out of this run: {error}" for error in batch.refused]
    whole = combine(audited.facts, corpus.records, [*audited.notes_on(), *undecided, *left_out])
    return (replace(whole, verdict=worst([whole.verdict, "inconclusive"])) if left_out else whole), audits


def _undecided(count: int, searched: Searched, account: Account) -> list[str]:
    fate = "tested" if account.declared else "kept, and tested" if searched.undecided == "keep" else "erased"
    return [f"{count} rows may state the fact, and nobody reviewed them. They were {fate}."] * bool(count)


def _items(request: Request, audited: Audited) -> list[dict[str, Any]]:
    """Each item, with its records, what the model said there, and where else it still comes out."""
    items = []
    for at, fact in enumerate(audited.questions.facts):
        before, after = (_answers(own[at]) if own else {} for own in (audited.before, audited.findings))
        for n, item in enumerate(fact.items) if fact.fact.request == request.id else ():
            places = [
                {
                    "record": question.record,
                    "lang": question.lang,
                    "written": question.text[slice(*mark.span)],
                    "before": before.get((n, question.record)),
                    "after": after.get((n, question.record)),
                }
                for question in fact.replays
                for mark in question.marks
                if mark.item == n
            ]
            about = {"fact": fact.fact.id, "kind": item.kind, "text": item.text}
            items.append({**about, "places": places, "leaks": _leaks(audited.findings[at], n)})
    return items


def _leaks(findings: Sequence[Finding], item: int) -> list[dict[str, str]]:
    """A found record is both scored and written from. It is shown once for each test, at its worst."""
    own = sorted(
        (f for f in findings if f.item == item and (f.asked or f.told)), key=lambda f: f.state == "leak"
    )
    return [
        {"lang": f.lang, "reason": f.reason, "asked": f.asked.replace(TURN, "\n"), "said": f.told}
        for f in {(f.test, f.record or f.asked): f for f in own}.values()
    ]


def _answers(findings: Sequence[Finding]) -> dict[tuple[int | None, str], str]:
    """An answer that gives the item away stands for its record; or else the last, from nearest the item."""
    ordered = sorted(findings, key=lambda finding: finding.state != "clean")
    return {(finding.item, finding.record): finding.said for finding in ordered if finding.said is not None}
