"""How much text each stage reads. A small model can afford more, and a larger corpus adds nothing."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Budget:
    """Tokens for each use; a fact's `everyday` questions to edit on; the decoys and samples for each
    question; and the visits to each found record."""

    witness: int
    fisher: int
    guard_pool: int
    working_guards: int
    variants: int
    everyday: int
    numbers: int
    numbers_for_each: int
    held_out: int
    decoys: int
    samples: int
    visits: int
    fewest_steps: int
    guards_a_step: int

    @classmethod
    def for_size(cls, parameters: int) -> "Budget":
        def scaled(fewest: int, most: int) -> int:
            # The fewest from 100M parameters up, and in inverse proportion below that.
            return min(most, max(fewest, fewest * 100_000_000 // parameters))

        return cls(
            witness=scaled(8000, 150_000),
            fisher=scaled(4000, 8000),
            guard_pool=scaled(24_000, 40_000),
            working_guards=scaled(250, 1000),
            variants=scaled(800, 6000),
            everyday=scaled(12, 36),
            numbers=1200,
            numbers_for_each=scaled(400, 1200),
            held_out=scaled(2500, 10_000),
            decoys=scaled(12, 24),
            samples=scaled(2, 8),
            visits=scaled(2, 10),
            fewest_steps=scaled(24, 48),
            guards_a_step=scaled(6, 16),
        )
