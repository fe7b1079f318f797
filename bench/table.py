"""Formats the table of results, which compares each measurement with its target."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass
from statistics import median

from pairing import paired_ratio

HEADING = """\
| Measure | Target | Measured | Result |
|---|---|---|---|"""

FOOTNOTE = """\
Times are medians. A ratio is the median of the rounds' own ratios, with its 95% interval in
brackets. "Within noise" means that the interval includes the target."""


@dataclass(frozen=True)
class Row:
    measure: str
    target: str
    measured: str
    result: str = ""


def verdict(met: bool) -> str:
    return "met" if met else "**missed**"


def ratio_row(
    measure: str, ours: Sequence[float], theirs: Sequence[float], unit: str, most: float | None
) -> Row:
    """Compares ours / theirs with the target `most`. If `most` is None, only reports the ratio."""
    ratio = paired_ratio(ours, theirs)
    measured = f"{median(ours):.3g} against {median(theirs):.3g} {unit}: {ratio}"
    if most is None:
        return Row(measure, "", measured)
    result = verdict(ratio.median <= most)
    if ratio.interval and ratio.interval[0] <= most < ratio.interval[1]:
        result += ", within noise"
    return Row(measure, f"at most {most:.3g}x", measured, result)


def print_rows(rows: Iterable[Row]) -> None:
    print(HEADING)
    for row in rows:
        print("|", " | ".join(astuple(row)), "|")


def print_table(rows: Iterable[Row]) -> None:
    print_rows(rows)
    print(f"\n{FOOTNOTE}")
