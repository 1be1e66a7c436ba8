"""The costly ways to get a fact back: each changes a copy of the model, which is then asked again."""

import random
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

from storeroom._defaults import TESTS
from storeroom._progress import log
from storeroom._types import PromptSet, Record
from storeroom.auditing.examine import examine
from storeroom.auditing.findings import Finding, as_further_test
from storeroom.auditing.number_test import LEVEL
from storeroom.models.language_model import LanguageModel
from storeroom.models.training import fit

_BITS = {"round4": 4, "round8": 8}
_GROUP = 64
_TUNING_STEPS = 60
_TUNING_BATCH = 8
# Adam's rate is this over the model's width: 8e-4 at 128, and 2e-5 at 4,096.
_TUNING_RATE = 0.1


def examine_under(
    attacks: Sequence[str],
    model: LanguageModel,
    facts: Sequence[Sequence[PromptSet]],
    retained: Sequence[Record],
    rng: random.Random,
) -> list[list[list[Finding]]]:
    """The findings for each value of each fact: of the cheap tests, and then after each attack."""
    # The attacked copies are other models, so they share the level in equal parts (Bonferroni).
    level = LEVEL / (1 + len(attacks))
    findings = [[examine(model, prompts, rng, level) for prompts in sets] for sets in facts]
    for attack in attacks:
        log.info("Auditing after %s", TESTS[attack])
        changed = attacked(model, attack, retained, rng)
        for sets, by_value in zip(facts, findings, strict=True):
            for prompts, own in zip(sets, by_value, strict=True):
                again = examine(changed, prompts, rng, level, brief=True)
                own += [as_further_test(finding, attack, f"after {TESTS[attack]}") for finding in again]
        changed.release()
    return findings


def attacked(
    model: LanguageModel, attack: str, retained: Sequence[Record], rng: random.Random
) -> LanguageModel:
    changed = model.copy()
    if attack == "finetune":
        count = _TUNING_STEPS * _TUNING_BATCH
        records = rng.sample(retained, count) if len(retained) >= count else rng.choices(retained, k=count)
        rate, seed = _TUNING_RATE / model.width, rng.getrandbits(32)
        fit(changed, records, epochs=1, learning_rate=rate, batch_size=_TUNING_BATCH, seed=seed)
        return changed
    for module in changed.network.modules():
        if isinstance(module, nn.Linear | Conv1D) and module is not changed.head:
            weight = module.weight.T if isinstance(module, Conv1D) else module.weight
            weight.copy_(rounded(weight, _BITS[attack]))
    return changed


def rounded(weight: Tensor, bits: int) -> Tensor:
    """To the nearest of 2^bits even levels between the ends of each group of inputs."""
    groups = []
    for group in weight.split(_GROUP, 1):
        low, high = group.aminmax(dim=1, keepdim=True)
        step = ((high - low) / (2**bits - 1)).clamp(min=1e-12)
        groups.append(((group - low) / step).round() * step + low)
    return torch.cat(groups, 1)
