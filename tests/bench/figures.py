"""Results, their targets, and the table that shows them."""

from collections.abc import Iterable
from dataclasses import dataclass

TIMES = "\N{MULTIPLICATION SIGN}"


@dataclass(frozen=True)
class Figure:
    measure: str
    ours: str
    baseline: str
    result: float
    must: float
    aim: float | None = None
    unit: str = TIMES
    less_is_better: bool = False

    def reaches(self, target: float) -> bool:
        return self.result <= target if self.less_is_better else self.result >= target

    def verdict(self, target: float | None) -> str:
        if target is None:
            return ""
        bound = "≤" if self.less_is_better else "≥"
        outcome = "met" if self.reaches(target) else "**missed**"
        return f"{bound} {target:,g}{self.unit}: {outcome}"


def number(value: float) -> str:
    """To three digits, or all that come before the point."""
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def duration(seconds: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size:
            return f"{number(seconds / size)} {unit}"
    return f"{number(seconds * 1e9)} ns"


def table(figures: Iterable[Figure]) -> str:
    lines = ["| Measure | batchite | Baseline | Result | Must | Aim |", "|---" * 6 + "|"]
    for figure in figures:
        cells = (figure.measure, figure.ours, figure.baseline, number(figure.result) + figure.unit)
        verdicts = (figure.verdict(figure.must), figure.verdict(figure.aim))
        lines.append(f"| {' | '.join(cells + verdicts)} |")
    return "\n".join(lines)
