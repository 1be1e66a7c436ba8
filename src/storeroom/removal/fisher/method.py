"""The default method: descent to the witness on the found records, and then Fisher steps for each number."""

from dataclasses import dataclass, replace
from typing import Any

from torch import Tensor

from storeroom.models.budget import Budget
from storeroom.models.fast_linear import roughly
from storeroom.models.language_model import LanguageModel
from storeroom.models.layers import Layer, has_routed_experts, layers_to_train
from storeroom.removal.fisher.curvature import estimate_curvature, layers_for
from storeroom.removal.fisher.matching import match_the_witness
from storeroom.removal.fisher.placing import place_numbers
from storeroom.removal.fisher.pricing import price_of
from storeroom.removal.fisher.settling import settle_numbers
from storeroom.removal.guards import Guards
from storeroom.removal.method import NOT_NEEDED, Limits, Removal, every_weight
from storeroom.removal.targets import Targets, targets_for
from storeroom.removal.targets.witness import NOTES
from storeroom.results import EditSummary
from storeroom.scoring.questions import Questions

_EXPERTS = (
    "The routed experts were left as they are, and the layers around them edited. Further tuning may bring "
    "the fact back more easily: test that with --attacks finetune."
)


@dataclass(frozen=True)
class Fisher:
    """`blocks` is how many of the last blocks change, and `curvature` the kind for a number's steps."""

    curvature: str
    blocks: int | None

    @property
    def settings(self) -> dict[str, Any]:
        return {"method": "fisher", "curvature": self.curvature, "layers": self.blocks}

    def weights(self, model: LanguageModel) -> list[Tensor]:
        return every_weight(model)

    def run(self, model: LanguageModel, questions: Questions, limits: Limits) -> Removal:
        targets = targets_for(model, questions, limits.rng)
        if not targets.rows:
            return Removal(replace(NOT_NEEDED, stop="no_prompts"))
        to_match = targets.text.stands_high(model)
        if not to_match and not targets.numbers:
            return Removal(NOT_NEEDED)
        guards = Guards(model, targets.keep, Budget.for_size(model.size).working_guards)
        summary, notes = replace(NOT_NEEDED, stop="target_met"), [_EXPERTS] * has_routed_experts(model)
        matched = layers_to_train(model, self.blocks) if to_match else []
        if to_match:
            summary = match_the_witness(model, matched, targets.text, guards, limits)
            notes += [NOTES[kind] for kind in sorted(targets.text.witnesses)]
        if not targets.numbers or summary.stop == "damage_limit":
            return Removal(summary, notes=notes)

        layers = layers_for(model, self.curvature, self.blocks)
        placed, agreement = self._place(model, layers, questions, targets, guards, limits, not to_match)
        if not placed or placed.records_hurt:
            placed = settle_numbers(model, matched or layers, targets, guards, limits, placed)
        return Removal(
            replace(
                placed,
                stop=summary.stop if placed.stop == "target_met" else placed.stop,
                steps=summary.steps + placed.steps,
                prompts=summary.prompts + placed.prompts,
            ),
            notes=notes,
            agreement=agreement,
        )

    def _place(
        self,
        model: LanguageModel,
        layers: list[Layer],
        questions: Questions,
        targets: Targets,
        guards: Guards,
        limits: Limits,
        is_unedited: bool,
    ) -> tuple[EditSummary | None, dict[str, dict[str, Any]]]:
        """The numbers' steps, and the agreement between languages before them."""
        with roughly():
            curvature = estimate_curvature(model, layers, questions.keep, self.curvature, cached=is_unedited)
        agreement: dict[str, dict[str, Any]] = {}
        for fact in questions.facts:
            one_each = list({question.lang: question for question in fact.edits}.values())
            if price := price_of(model, layers, curvature, fact, one_each):
                agreement.setdefault(fact.fact.request, {})[fact.fact.id] = price.agreement
        return place_numbers(model, layers, targets.numbers, curvature, guards, limits), agreement
