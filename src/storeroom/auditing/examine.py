"""Running every check that a model allows, on it and on attacked copies of it."""

import random
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace

from storeroom._defaults import TESTS
from storeroom._progress import log
from storeroom.auditing.attacks import attacked
from storeroom.auditing.check import LEVEL, Check, Effort, Finding, as_further_test
from storeroom.auditing.completion import Completion
from storeroom.auditing.everyday import Everyday
from storeroom.auditing.fluency import Fluency
from storeroom.auditing.generation import Generation
from storeroom.auditing.membership import Membership
from storeroom.auditing.number_likelihood import NumberLikelihood
from storeroom.auditing.number_ranks import NumberRanks
from storeroom.auditing.refit import Refit
from storeroom.models.backend import Backend
from storeroom.models.budget import Budget
from storeroom.models.fast_linear import sped_up
from storeroom.models.language_model import LanguageModel
from storeroom.scoring.questions import Questions

CHECKS: tuple[Check, ...] = (
    Completion(),
    Generation(),
    Everyday(),
    NumberRanks(),
    NumberLikelihood(),
    Membership(),
    Fluency(),
    Refit(),
)


def examine(
    model: Backend,
    questions: Questions,
    rng: random.Random,
    attacks: Sequence[str] = (),
    brief: bool = False,
    level: float = LEVEL,
) -> list[list[Finding]]:
    """The findings for each fact."""
    # The attacked copies are other models, so they share the level in equal parts (Bonferroni).
    effort = Effort(rng, Budget.for_size(model.size).samples, level / (1 + len(attacks)), brief, not brief)
    findings = _checked(model, questions, effort)
    for attack in attacks:
        assert isinstance(model, LanguageModel)
        log.info("Auditing after %s", TESTS[attack])
        changed = attacked(model, attack, questions.records_to_keep() if attack == "finetune" else (), rng)
        for so_far, again in zip(
            findings, _checked(changed, questions, replace(effort, brief=True)), strict=True
        ):
            about_the_fact = (finding for finding in again if finding.test != "fluency")
            so_far += [
                as_further_test(finding, attack, f"after {TESTS[attack]}") for finding in about_the_fact
            ]
        changed.release()
    return findings


def _checked(model: Backend, questions: Questions, effort: Effort) -> list[list[Finding]]:
    checks = [check for check in CHECKS if check.needs <= model.abilities]
    with sped_up(model.network) if isinstance(model, LanguageModel) else nullcontext():
        return [
            [f for check in checks for f in check.run(model, fact, questions, effort)]
            for fact in questions.facts
        ]
