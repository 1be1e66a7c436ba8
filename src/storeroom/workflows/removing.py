"""Choosing a method, running it, and saving its model."""

import json
import random
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

import safetensors.torch

from storeroom._defaults import CURVATURES, METHODS, RECIPE_MARK
from storeroom._progress import log
from storeroom._types import Loading, Record
from storeroom.auditing.check import Finding, shows_knowledge
from storeroom.auditing.examine import examine
from storeroom.errors import InputError
from storeroom.evidence.lineage import Lineage
from storeroom.evidence.resuming import Unfinished
from storeroom.models.backend import Backend
from storeroom.models.bases import named_base
from storeroom.models.checkpoints import is_adapter, load_relative, load_unmerged, save_model
from storeroom.models.fast_linear import sped_up
from storeroom.models.heads import StoredHead
from storeroom.models.language_model import LanguageModel
from storeroom.models.layers import editable_layers
from storeroom.removal.baselines.descent import Baseline, Descent
from storeroom.removal.choosing import options_of
from storeroom.removal.fisher.curvature import layers_for
from storeroom.removal.fisher.method import Fisher
from storeroom.removal.heads import HeadRemoval
from storeroom.removal.method import NOT_NEEDED, Limits, Method, Removal
from storeroom.removal.retrain import Retrain
from storeroom.removal.shards import ShardRetraining
from storeroom.results import EditSummary, FactAudit, Proof
from storeroom.scoring.questions import Questions
from storeroom.shards.manifest import Sharded, find_sharded
from storeroom.workflows.adapters import base_of
from storeroom.workflows.arguments import (
    ModelSource,
    head_folder,
    refuse_given,
    require_choice,
    require_positive,
)
from storeroom.workflows.pipeline import Opened

_STOPS = {
    "damage_limit": "The target cannot be met within the damage limit.",
    "step_limit": "The edit used all its steps without meeting its own stopping rule.",
    "overshot": "The method pushed a value below its alternatives, which can give it away.",
    "no_prompts": "No record gave anything to edit on, so the weights were left alone.",
    "not_needed": "Nothing showed that the model knows the fact, so the weights were left alone.",
}


@dataclass(frozen=True, repr=False)
class MethodChoice:
    """The user's arguments for the method. Creating this checks them."""

    source: ModelSource
    name: str | None
    options: Mapping[str, float | str] | None
    base: ModelSource | None
    curvature: str
    layers: int | None
    adapter: bool

    def __post_init__(self) -> None:
        ours = {"layers": self.layers, "adapter": self.adapter or None}
        if head_folder(self.source):
            reason = "is for language models, and this is a head"
            refuse_given(reason, method=self.name, method_option=self.options or None, **ours)
        require_choice("method", self.name or "fisher", METHODS)
        require_choice("curvature", self.curvature, CURVATURES)
        require_positive(layers=self.layers)
        if not self.is_ours:
            refuse_given("is for the method fisher", **ours)
        if self.sharded:
            refuse_given("is for the method fisher, and this model is in shards", **ours)
        options_of(self.name or "fisher", self.options or {})
        if self.adapter and not is_adapter(self.source):
            raise InputError(
                "--adapter needs a LoRA adapter's folder as --model. By itself, an edit could be taken off."
            )

    @property
    def is_ours(self) -> bool:
        return self.name in (None, "fisher")

    @cached_property
    def sharded(self) -> Sharded | None:
        """The model, if its shards are to be trained again. Any other method takes the checkpoint alone."""
        return find_sharded(self.source) if self.name in (None, "retrain") and not self.options else None

    @property
    def needs_every_record(self) -> bool:
        return self.name == "retrain" or bool(self.sharded or head_folder(self.source))

    def require_suitable(self, opened: Opened) -> None:
        """A model that the method cannot take is refused here, before any work."""
        if not isinstance(model := opened.model, LanguageModel) or self.sharded:
            return
        if self.is_ours and not self.adapter:
            layers_for(model, self.curvature, self.layers)
        if self.name == "rmu":
            editable_layers(model)
        if self.name == "retrain" and not (self.base or named_base(model, opened.folder)):
            raise InputError("--method retrain and --base go together: it starts again from the base model.")

    def method_for(self, opened: Opened, corpus: Sequence[Record], how: Loading, out: Path) -> Method:
        if isinstance(model := opened.model, StoredHead):
            return HeadRemoval(model)
        assert isinstance(model, LanguageModel)
        if self.sharded:
            lineage = Lineage(opened.weights)
            readings = corpus, lineage.without_those_rows(corpus), lineage.without_removed(corpus)
            return ShardRetraining(self.sharded, base_of(self.sharded, how.base), readings, out, how.device)
        if self.name is None or self.name == "fisher":
            return Fisher(self.curvature, self.layers)
        if self.name == "retrain" and (base := self.base or named_base(model, opened.folder)):
            recorded = getattr(model.network.config, RECIPE_MARK, None) or {}
            recipe = options_of(self.name, {**recorded, **(self.options or {})})
            return Retrain(load_relative(base, model, "--base"), recipe)
        tuned = options_of(self.name, self.options or {})
        return Descent(self.name, tuned) if isinstance(tuned, Baseline) else tuned

    def model_to_edit(
        self, model: Backend, questions: Questions, how: Loading, rng: random.Random
    ) -> Backend:
        """With `adapter`, the model unmerged. An adapter comes off, so the base must not know the fact."""
        if not self.adapter:
            return model
        release(model)
        unmerged = load_unmerged(str(self.source), how)
        assert unmerged.unmerged
        log.info("Auditing the base without its adapter")
        with unmerged.unmerged[0].disable_adapter():
            findings = examine(unmerged, questions, rng, brief=True)
        unmerged.network.requires_grad_(False)
        if any(finding.state == "leak" for of_a_fact in findings for finding in of_a_fact):
            raise InputError(
                "The base model gives the fact away by itself, so taking the adapter off would bring it "
                "back. Leave out --adapter, for a merged model."
            )
        return unmerged


class Resumable:
    def __init__(
        self, weights: str, questions: Questions, method: Method, limits: Limits, seed: int | None
    ) -> None:
        self._questions, self._method, self._limits = questions, method, limits
        asked = [list(map(asdict, kind)) for fact in questions.facts for kind in fact.every_kind]
        texts = [[record.text for record in records] for records in (questions.remaining, questions.unseen)]
        settings = dict(method.settings), limits.max_damage, limits.max_steps, seed
        inputs = version("storeroom"), weights, asked, texts, settings
        self._kept = Unfinished([fact.fact.request for fact in questions.facts], inputs)

    def first_audit(self, audit: Callable[[], list[list[Finding]]]) -> list[list[Finding]]:
        if kept := self._kept.read("audit.json"):
            log.info("Reusing the first audit of an earlier run")
            return [[Finding(**finding) for finding in of_a_fact] for of_a_fact in json.loads(kept)]
        log.info("Auditing the model as it is")
        findings = audit()
        self._kept.write("audit.json", json.dumps([list(map(asdict, own)) for own in findings]).encode())
        return findings

    def remove(self, model: Backend, before: Sequence[Sequence[Finding]]) -> Removal:
        """A fact with no record to erase is edited only if the model showed that it knows it."""
        weights = self._method.weights(model)
        if (kept := self._kept.read("edit.json")) and (saved := self._kept.read("edit.safetensors")):
            log.info("Reusing the edit of an earlier run")
            for name, weight in safetensors.torch.load(saved).items():
                weights[int(name)].copy_(weight)
            earlier = json.loads(kept)
            proof = earlier["proof"] and Proof(
                **earlier["proof"] | {"assumptions": tuple(earlier["proof"]["assumptions"])}
            )
            return Removal(EditSummary(**earlier["summary"]), proof, earlier["notes"], earlier["agreement"])

        pairs = zip(self._questions.facts, before, strict=True)
        facts = [fact for fact, findings in pairs if fact.erased or shows_knowledge(findings)]
        if isinstance(model, LanguageModel):
            # A merged adapter has digits that its checkpoint will not hold.
            model.round_as_saved()
            if not facts and weights:
                return Removal(NOT_NEEDED)
        with sped_up(model.network) if isinstance(model, LanguageModel) else nullcontext():
            removal = self._method.run(model, replace(self._questions, facts=facts), self._limits)
        if weights:
            tensors = {str(number): weight.contiguous() for number, weight in enumerate(weights)}
            self._kept.write("edit.safetensors", safetensors.torch.save(tensors))
            self._kept.write("edit.json", json.dumps(asdict(removal)).encode())
        return removal

    def finish(self, removal: Removal) -> None:
        self._kept.clear()
        if removal.finish:
            removal.finish()


def save(model: Backend, removal: Removal, folder: Path) -> None:
    """The model is of no use afterwards, so that the one that is loaded from the folder has its room."""
    if removal.save_beside:
        removal.save_beside(folder)
    if isinstance(model, LanguageModel):
        save_model(model, folder)
    else:
        assert isinstance(model, StoredHead)
        model.save(folder)
    release(model)


def release(model: Backend) -> None:
    if isinstance(model, LanguageModel):
        model.release()


def notes_on(removal: Removal, facts: Sequence[FactAudit], seeded: bool) -> list[str]:
    summary = removal.summary
    unmeasured = sorted({lang for f in facts for lang, own in f.languages.items() if own.damage is None})
    return [
        *filter(None, [_STOPS.get(summary.stop)]),
        *removal.notes,
        *["The model is what its own recipe gives, so damage is shown and not judged."]
        * (not removal.can_harm),
        *["The edit was seeded. Whoever knows the seed can work a number out of the model."] * seeded,
        *[f"The model is now less sure of {summary.records_hurt} remaining records."]
        * bool(summary.records_hurt),
        *[f"Damage was not measured in {', '.join(unmeasured)}: no record is left there."] * bool(unmeasured),
    ]
