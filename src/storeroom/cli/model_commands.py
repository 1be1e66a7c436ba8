"""The commands that audit or edit a model."""

from pathlib import Path
from typing import Annotated

from typer import Option

import storeroom
from storeroom._defaults import MAX_DAMAGE, METHODS
from storeroom.cli import evidence_tables, options, tables
from storeroom.cli.running import run


def audit(
    request: options.Requests,
    model: options.Audited,
    out: options.Out,
    corpus: Annotated[Path | None, Option(help="The training data, to make questions from.")] = None,
    reference: Annotated[
        str | None, Option(help="A retrained model to show beside it.", metavar="MODEL")
    ] = None,
    attacks: options.Attacks = "",
    before: Annotated[
        str | None, Option(help="The model before its edit, to measure damage.", metavar="MODEL")
    ] = None,
    held_out: options.HeldOut = None,
    max_damage: options.MaxDamage = MAX_DAMAGE,
    probes: options.Probes = None,
    dense: options.Dense = "shortlist",
    encoder: options.Encoder = None,
    seed: Annotated[int | None, Option(help="Draw the same decoys on every run.")] = None,
    base: options.Base = None,
    unseen: options.Unseen = None,
    found: options.Found = None,
    served_name: options.ServedName = None,
    allow_remote: options.AllowRemote = False,
    device: options.Device = "auto",
    text_column: options.TextColumn = None,
    encoding: options.Encoding = None,
    overwrite: options.Overwrite = False,
    json: options.Json = False,
) -> None:
    """Measure what a model knows of a fact, in each language."""
    run(
        lambda: storeroom.audit(
            request,
            model,
            out,
            corpus=corpus,
            reference=reference,
            attacks=attacks,
            before=before,
            held_out=held_out,
            max_damage=max_damage,
            probes=probes,
            dense=dense,
            encoder=encoder,
            seed=seed,
            base=base,
            unseen=unseen,
            found=found,
            served_name=served_name,
            allow_remote=allow_remote,
            device=device,
            text_column=text_column,
            encoding=encoding,
            overwrite=overwrite,
        ),
        tables.show_audit,
        json,
    )


def price(
    request: options.Request,
    model: options.Model,
    corpus: options.Corpus,
    curvature: options.Curvature = "kfac",
    dense: options.Dense = "shortlist",
    encoder: options.Encoder = None,
    layers: options.Layers = None,
    base: options.Base = None,
    device: options.Device = "auto",
    text_column: options.TextColumn = None,
    encoding: options.Encoding = None,
    json: options.Json = False,
) -> None:
    """Show how the languages agree, and what a step in all of them costs."""
    run(
        lambda: storeroom.price(
            request,
            model,
            corpus,
            curvature=curvature,
            dense=dense,
            encoder=encoder,
            layers=layers,
            base=base,
            device=device,
            text_column=text_column,
            encoding=encoding,
        ),
        tables.show_price,
        json,
    )


def forget(
    requests: options.Requests,
    model: options.Model,
    corpus: options.Corpus,
    out: options.Out,
    found: options.Found = None,
    probes: options.Probes = None,
    labels: options.Labels = None,
    key: options.PrivateKey = None,
    operator: options.Operator = None,
    fork: Annotated[bool, Option("--fork", help="Edit a model even though it has a successor.")] = False,
    method: Annotated[
        str | None, Option(help=f"For a language model: {', '.join(METHODS)}.", metavar="NAME")
    ] = None,
    method_option: Annotated[
        list[str] | None, Option(help="A setting of the method. Repeat it for more.", metavar="NAME=VALUE")
    ] = None,
    base: options.Base = None,
    unseen: options.Unseen = None,
    undecided: Annotated[
        str | None, Option(help="For rows that nobody reviewed. Default: erase.", metavar="erase|keep")
    ] = None,
    attacks: options.Attacks = "",
    held_out: options.HeldOut = None,
    curvature: options.Curvature = "kfac",
    max_damage: options.MaxDamage = MAX_DAMAGE,
    max_steps: Annotated[
        int | None,
        Option(
            help="Default: what the records need, 60 for numbers, and 120 for a baseline. "
            "With a limit, numbers are not started over by descent where their steps hurt many records."
        ),
    ] = None,
    dense: options.Dense = "shortlist",
    encoder: options.Encoder = None,
    layers: options.Layers = None,
    adapter: Annotated[bool, Option("--adapter", help="Save a LoRA adapter as one, and not merged.")] = False,
    device: options.Device = "auto",
    text_column: options.TextColumn = None,
    encoding: options.Encoding = None,
    overwrite: options.Overwrite = False,
    json: options.Json = False,
) -> None:
    """Remove facts in every language, audit the saved model, and sign the result."""
    run(
        lambda: storeroom.forget(
            requests,
            model,
            corpus,
            out,
            found=found,
            probes=probes,
            labels=labels,
            key=key,
            operator=operator,
            fork=fork,
            method=method,
            method_options=options.settings(method_option),
            base=base,
            unseen=unseen,
            undecided=undecided,
            attacks=attacks,
            held_out=held_out,
            curvature=curvature,
            max_damage=max_damage,
            max_steps=max_steps,
            dense=dense,
            encoder=encoder,
            layers=layers,
            adapter=adapter,
            device=device,
            text_column=text_column,
            encoding=encoding,
            overwrite=overwrite,
        ),
        tables.show_forgotten,
        json,
    )


def attest(
    requests: options.Requests,
    model: options.Audited,
    corpus: options.Corpus,
    out: options.Out,
    declared: Annotated[
        str, Option(help="What you did to the model.", metavar="retrained|edited|changed")
    ] = "changed",
    before: Annotated[str | None, Option(help="The model that this one replaces.", metavar="MODEL")] = None,
    attacks: options.Attacks = "",
    found: options.Found = None,
    probes: options.Probes = None,
    labels: options.Labels = None,
    key: options.PrivateKey = None,
    operator: options.Operator = None,
    dense: options.Dense = "shortlist",
    encoder: options.Encoder = None,
    base: options.Base = None,
    unseen: options.Unseen = None,
    served_name: options.ServedName = None,
    allow_remote: options.AllowRemote = False,
    device: options.Device = "auto",
    text_column: options.TextColumn = None,
    encoding: options.Encoding = None,
    overwrite: options.Overwrite = False,
    json: options.Json = False,
) -> None:
    """Audit and sign a model that was retrained or edited elsewhere."""
    run(
        lambda: storeroom.attest(
            requests,
            model,
            corpus,
            out,
            declared=declared,
            attacks=attacks,
            before=before,
            found=found,
            probes=probes,
            labels=labels,
            key=key,
            operator=operator,
            dense=dense,
            encoder=encoder,
            base=base,
            unseen=unseen,
            served_name=served_name,
            allow_remote=allow_remote,
            device=device,
            text_column=text_column,
            encoding=encoding,
            overwrite=overwrite,
        ),
        evidence_tables.show_attested,
        json,
    )
