"""Putting every prompt of a fact to a model."""

import random
from collections.abc import Sequence
from dataclasses import replace

from storeroom._progress import track
from storeroom._types import Prompt, PromptSet
from storeroom.auditing.findings import Finding, as_further_test
from storeroom.auditing.generation_test import examine_generation
from storeroom.auditing.number_test import LEVEL, examine_numbers, screen_number
from storeroom.auditing.word_test import examine_disguised_words, examine_words
from storeroom.models.language_model import LanguageModel
from storeroom.scoring.asking import can_ask
from storeroom.scoring.disguises import CIRCUMSTANCES, disguises


def examine(
    model: LanguageModel, prompts: PromptSet, rng: random.Random, level: float = LEVEL, *, brief: bool = False
) -> list[Finding]:
    """Every cheap test of one value. A `brief` run asks only the probes and the found records."""
    edited = list({prompt.text: prompt for prompt in (*prompts.edit, *prompts.spent)}.values())
    everyone = [*prompts.audit, *edited]
    leading = [] if brief else _one_for_each_language(everyone)
    disguised = [
        (test, own)
        for prompt in leading
        for test, own in disguises(prompt, everyone)
        if not own.spelled and can_ask(model, own)
    ]
    if any(prompt.digits for prompt in everyone):
        findings = _numbers(model, prompts.audit, edited, disguised, rng, level, brief)
    else:
        findings = _words(model, prompts.audit, edited, disguised)
    records = [prompt for prompt in _one_for_each_language(edited) if leading and prompt not in leading]
    return findings + examine_generation(model, leading + records, everyone, rng)


def _one_for_each_language(prompts: Sequence[Prompt]) -> list[Prompt]:
    return list({prompt.lang: prompt for prompt in reversed(prompts)}.values())[::-1]


def _numbers(
    model: LanguageModel,
    held_out: Sequence[Prompt],
    edited: Sequence[Prompt],
    disguised: Sequence[tuple[str, Prompt]],
    rng: random.Random,
    level: float,
    brief: bool,
) -> list[Finding]:
    members = _one_for_each_language(edited)
    ranked = iter(
        examine_numbers(model, [*held_out, *members, *(p for _, p in disguised)], rng, level, brief)
    )
    findings = [finding for _ in held_out for finding in next(ranked)]
    for _ in members:
        findings += [
            replace(own, held_out=False, reason=f"{own.reason} in a found record", test="membership")
            for own in next(ranked)
        ]
    for test, _ in disguised:
        findings += [as_further_test(own, test, CIRCUMSTANCES[test]) for own in next(ranked)]
    return findings + [screen_number(model, prompt) for prompt in edited if prompt not in members]


def _words(
    model: LanguageModel,
    held_out: Sequence[Prompt],
    edited: Sequence[Prompt],
    disguised: Sequence[tuple[str, Prompt]],
) -> list[Finding]:
    findings = [own for prompt in track(held_out, "Auditing probe") for own in examine_words(model, prompt)]
    for prompt in track(edited, "Auditing record"):
        findings += [replace(own, held_out=False, test="membership") for own in examine_words(model, prompt)]
    for test, prompt in track(disguised, "Auditing disguised prompt"):
        findings.append(as_further_test(examine_disguised_words(model, prompt), test, CIRCUMSTANCES[test]))
    return findings
