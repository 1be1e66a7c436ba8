"""When descent to the witness stops. What the steps achieve is scripted here."""

import random
from types import SimpleNamespace

import pytest

from storeroom.removal.fisher import matching
from storeroom.removal.guards import Sweep
from storeroom.removal.method import Limits


@pytest.fixture
def match(monkeypatch):
    def run(high_after, hurt_after, slips=()):
        """Each gives its texts or its count after so many rounds. 32 steps are planned."""
        rounds, read = [], []

        def review(model, goals):
            read.append(len(goals))
            high = high_after(len(rounds) - 1)
            return [goal for goal in goals if goal in high], [goal for goal in goals if goal not in high]

        def sweep(model):
            read.append("guards")
            return Sweep(0.01, [None] * hurt_after(len(rounds) - 1))

        descent = SimpleNamespace(
            run=lambda *arguments: rounds.append(arguments), take_next=run.queues.append
        )
        monkeypatch.setattr(matching, "Descent", lambda *_: descent)
        target = SimpleNamespace(goals=range(128), distinct=128, review=review, block_detours=lambda _: [])
        target.block_slips = lambda _: list(slips)
        guards = SimpleNamespace(sweep=sweep)
        model, limits = SimpleNamespace(size=10**8), Limits(0.1, None, random.Random(0))
        return matching.match_the_witness(model, [], target, guards, limits), read

    run.queues = []
    return run


def test_a_text_that_rises_again_while_others_are_mended_is_found_before_the_end(match):
    summary, read = match([{1, 2}, {2, 7}, {7}, set()].__getitem__, lambda _: 0)
    assert (summary.stop, summary.steps) == ("target_met", 56)
    assert read == [128, "guards", 2, 1, 128, 1, 128, "guards"]


def test_a_text_that_never_comes_down_ends_at_the_step_limit(match):
    summary, read = match(lambda _: {3}, lambda _: 0)
    assert (summary.stop, summary.steps) == ("step_limit", 64)
    assert read[-1] == "guards"


def test_hurt_records_alone_get_a_few_steps_in_one_round_and_the_rest_are_counted(match):
    summary, _ = match(lambda _: set(), lambda rounds: 90 - 20 * rounds)
    assert (summary.stop, summary.steps, summary.records_hurt) == ("target_met", 48, 70)


def test_slips_alone_get_a_round(match):
    summary, read = match(lambda _: set(), lambda _: 0, slips=[128, 129])
    assert (summary.stop, summary.steps) == ("target_met", 40)
    assert read == [128, "guards", 2, 128, "guards"]


def test_a_round_goes_to_the_lowest_texts_as_well_as_the_nearly_high(match):
    match([{0}, set(), set()].__getitem__, lambda _: 0)
    (queue,) = match.queues
    assert queue[:4] == [1, 127, 2, 126] and sorted(queue) == list(range(1, 128))
