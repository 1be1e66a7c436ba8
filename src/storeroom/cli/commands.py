"""Each command calls the function of the same name."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

import storeroom
from storeroom._defaults import DELTA, EPSILON, MAX_DAMAGE, METHODS, PLAN_LAMS, PLAN_SIGMAS
from storeroom.cli import evidence_tables, ledger_commands, options, tables
from storeroom.cli.running import run

app = Typer(
    help="Make a language model forget a fact in every language.\n\n"
    "Exit status: 0 done or pass, 1 leak, damaged or not valid, 2 bad input, 3 inconclusive, 4 a crash.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(ledger_commands.app, name="ledger")


@app.command()
def demo(
    out: options.Out = Path("storeroom-demo"),
    overwrite: options.Overwrite = False,
    json: options.Json = False,
) -> None:
    """Train a small model on invented people, and forget one's phone number."""
    run(lambda: storeroom.demo(out, overwrite=overwrite), tables.show_demo, json)


@app.command()
def find(
    request: options.Request,
    corpus: options.Corpus,
    out: options.Out,
    labels: options.Labels = None,
    dense: options.Dense = "shortlist",
    encoder: options.Encoder = None,
    encoder_prefix: Annotated[
        str | None,
        Option(help="Text that the encoder needs before each input, if it does not say so itself."),
    ] = None,
    threshold: Annotated[
        float | None, Option(help="Run the baseline instead: a plain cut on the cosine.")
    ] = None,
    engine: Annotated[str, Option(help="Where the search runs.", metavar="local|ray")] = "local",
    text_column: options.TextColumn = None,
    overwrite: options.Overwrite = False,
    json: options.Json = False,
) -> None:
    """List the records that state a fact, in any language."""
    run(
        lambda: storeroom.find(
            request,
            corpus,
            out,
            labels=labels,
            dense=dense,
            encoder=encoder,
            encoder_prefix=encoder_prefix,
            threshold=threshold,
            engine=engine,
            text_column=text_column,
            overwrite=overwrite,
        ),
        tables.show_found,
        json,
    )


@app.command()
def clean(
    corpus: options.Corpus,
    exclude: Annotated[Path, Option(help="A list from find, reviewed or not.")],
    out: options.Out,
    text_column: options.TextColumn = None,
    overwrite: options.Overwrite = False,
    json: options.Json = False,
) -> None:
    """Copy a corpus without the found records, in its own format."""
    run(
        lambda: storeroom.clean(corpus, out, exclude=exclude, text_column=text_column, overwrite=overwrite),
        tables.show_cleaned,
        json,
    )


@app.command()
def audit(
    request: options.Request,
    model: options.Model,
    out: options.Out,
    corpus: Annotated[Path | None, Option(help="The training data, to make probes from.")] = None,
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
    text_column: options.TextColumn = None,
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
            text_column=text_column,
            overwrite=overwrite,
        ),
        tables.show_audit,
        json,
    )


@app.command()
def probes(
    request: options.Request,
    out: options.Out,
    language: Annotated[list[str] | None, Option(help="A language to ask for. Repeat it for more.")] = None,
    corpus: Annotated[Path | None, Option(help="Ask for every language of this corpus.")] = None,
    text_column: options.TextColumn = None,
    overwrite: options.Overwrite = False,
    json: options.Json = False,
) -> None:
    """Write a probe sheet for native speakers, with a made-up name and value."""
    run(
        lambda: storeroom.probes(
            request,
            out,
            languages=language or (),
            corpus=corpus,
            text_column=text_column,
            overwrite=overwrite,
        ),
        tables.show_sheets,
        json,
    )


@app.command()
def price(
    request: options.Request,
    model: options.Model,
    corpus: options.Corpus,
    curvature: options.Curvature = "kfac",
    dense: options.Dense = "shortlist",
    encoder: options.Encoder = None,
    text_column: options.TextColumn = None,
    json: options.Json = False,
) -> None:
    """Show how the languages agree, and what a step in all of them costs."""
    run(
        lambda: storeroom.price(
            request, model, corpus, curvature=curvature, dense=dense, encoder=encoder, text_column=text_column
        ),
        tables.show_price,
        json,
    )


@app.command()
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
    base: Annotated[str | None, Option(help="The model that retrain starts from.", metavar="MODEL")] = None,
    attacks: options.Attacks = "",
    held_out: options.HeldOut = None,
    curvature: options.Curvature = "kfac",
    max_damage: options.MaxDamage = MAX_DAMAGE,
    max_steps: Annotated[
        int | None, Option(help="Default: 60 Fisher steps, or 120 of another method.")
    ] = None,
    dense: options.Dense = "shortlist",
    encoder: options.Encoder = None,
    text_column: options.TextColumn = None,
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
            attacks=attacks,
            held_out=held_out,
            curvature=curvature,
            max_damage=max_damage,
            max_steps=max_steps,
            dense=dense,
            encoder=encoder,
            text_column=text_column,
            overwrite=overwrite,
        ),
        tables.show_forgotten,
        json,
    )


@app.command()
def train(
    corpus: options.Corpus,
    out: options.Out,
    base: Annotated[
        str | None, Option(help="A model to fine-tune, or a head's encoder.", metavar="MODEL")
    ] = None,
    exclude: Annotated[Path | None, Option(help="A list from find, whose records are left out.")] = None,
    epochs: Annotated[int | None, Option(help="Default: 3, or enough for 1,200 steps from scratch.")] = None,
    learning_rate: Annotated[float | None, Option(help="Default: 1e-4, or 3e-3 from scratch.")] = None,
    batch_size: Annotated[int | None, Option(help="Default: 8, or 32 from scratch.")] = None,
    label: Annotated[str | None, Option(help="Fit a head on a frozen encoder, for this column.")] = None,
    head: Annotated[str | None, Option(help="Default: logistic.", metavar="logistic|ridge|knn")] = None,
    lam: Annotated[float | None, Option(help="A head's regularisation. Default: 1e-3.")] = None,
    epsilon: Annotated[float | None, Option(help="A logistic head's ε. Default: 1.")] = None,
    delta: Annotated[float | None, Option(help="A logistic head's δ. Default: 1e-4.")] = None,
    private_epsilon: Annotated[
        float | None, Option(help="Train the head's features under DP-SGD, at this ε.")
    ] = None,
    private_delta: Annotated[float | None, Option(help="Default: 1e-5.")] = None,
    base_saw_corpus: Annotated[
        bool, Option("--base-saw-corpus", help="Declare that the encoder was trained on this corpus.")
    ] = False,
    seed: Annotated[int | None, Option(help="Default: 0. For a head, a seed voids the guarantee.")] = None,
    text_column: options.TextColumn = None,
    overwrite: options.Overwrite = False,
    json: options.Json = False,
) -> None:
    """Fine-tune a model, train a small one from scratch, or fit a head."""
    run(
        lambda: storeroom.train(
            corpus,
            out,
            base=base,
            exclude=exclude,
            epochs=epochs,
            learning_rate=learning_rate,
            batch_size=batch_size,
            label=label,
            head=head,
            lam=lam,
            epsilon=epsilon,
            delta=delta,
            private_epsilon=private_epsilon,
            private_delta=private_delta,
            base_saw_corpus=base_saw_corpus,
            seed=seed,
            text_column=text_column,
            overwrite=overwrite,
        ),
        tables.show_trained,
        json,
    )


@app.command()
def plan(
    corpus: options.Corpus,
    label: Annotated[str, Option(help="The column to predict.")],
    out: options.Out,
    base: options.Encoder = None,
    epsilon: Annotated[float, Option(help="The guarantee's ε.")] = EPSILON,
    delta: Annotated[float, Option(help="The guarantee's δ.")] = DELTA,
    lam: Annotated[list[float] | None, Option(help="A λ to try. Repeat it for more.")] = None,
    sigma: Annotated[list[float] | None, Option(help="A σ to try. Repeat it for more.")] = None,
    text_column: options.TextColumn = None,
    overwrite: options.Overwrite = False,
    json: options.Json = False,
) -> None:
    """Show what accuracy and how many removals each λ and σ buy a head."""
    run(
        lambda: storeroom.plan(
            corpus,
            out,
            label=label,
            base=base,
            epsilon=epsilon,
            delta=delta,
            lams=lam or PLAN_LAMS,
            sigmas=sigma or PLAN_SIGMAS,
            text_column=text_column,
            overwrite=overwrite,
        ),
        tables.show_plan,
        json,
    )


@app.command()
def attest(
    requests: options.Requests,
    model: options.Model,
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
    text_column: options.TextColumn = None,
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
            text_column=text_column,
            overwrite=overwrite,
        ),
        evidence_tables.show_attested,
        json,
    )


@app.command()
def verify(
    certificate: options.Certificate,
    model: Annotated[Path | None, Option(help="A model folder, to check against the certificate.")] = None,
    key: options.PublicKey = None,
    json: options.Json = False,
) -> None:
    """Check a certificate. The status is 3 if it fits, but its key is not a trusted one."""
    run(lambda: storeroom.verify(certificate, model, key), evidence_tables.show_verified, json)
