"""Takes measurements in interleaved rounds, and computes ratios within each round.

A shared machine's speed drifts by more than the effects being measured. Runs that follow one
another closely drift together, so their ratio stays steady."""

import math
import random
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import median

Samples = dict[str, list[float]]


def interleave(title: str, rounds: int, contenders: Mapping[str, Callable[[], float]]) -> Samples:
    """Runs each contender once a round, one after the other."""
    return take_rounds(
        title, rounds, list(contenders), lambda order: {name: contenders[name]() for name in order}
    )


def take_rounds(
    title: str,
    rounds: int,
    names: Sequence[str],
    one_round: Callable[[Sequence[str]], Mapping[str, float]],
) -> Samples:
    """Calls `one_round` with the names in a new order each round, so that none is favoured."""
    samples: Samples = {name: [] for name in names}
    shuffler = random.Random(0)
    print(f"{title}: {rounds} rounds", file=sys.stderr)
    for _ in range(rounds):
        for name, value in one_round(shuffler.sample(names, len(names))).items():
            samples[name].append(value)
    for name, values in samples.items():
        spread = f"{min(values):.3g} to {max(values):.3g}"
        print(f"  {name}: median {median(values):.3g}, {spread}", file=sys.stderr)
    return samples


def median_interval(values: Sequence[float]) -> tuple[float, float] | None:
    """Returns the median's 95% interval by the sign test, which assumes no distribution.

    Returns None if there are fewer than six values."""
    ordered = sorted(values)
    count = len(ordered)
    interval = None
    ways = 0
    for rank in range(count // 2):
        ways += math.comb(count, rank)
        if 2 * ways / 2**count > 0.05:
            break
        interval = ordered[rank], ordered[-1 - rank]
    return interval


@dataclass(frozen=True)
class Ratio:
    median: float
    interval: tuple[float, float] | None

    def __str__(self) -> str:
        digits = 3 if 0.9 < self.median < 1.1 else 2
        text = f"{self.median:.{digits}f}x"
        if self.interval:
            text += f" [{self.interval[0]:.{digits}f}, {self.interval[1]:.{digits}f}]"
        return text


def paired_ratio(above: Sequence[float], below: Sequence[float]) -> Ratio:
    ratios = [a / b for a, b in zip(above, below, strict=True)]
    return Ratio(median(ratios), median_interval(ratios))
