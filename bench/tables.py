"""Figures, their verdicts, and the Markdown and JSON that show them."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Unmeasured:
    why: str


Figure = float | Unmeasured


@dataclass(frozen=True)
class Row:
    """One comparison. Its target bounds the ratio or else kerf's own figure, from above."""

    work: str
    unit: str
    ours: Figure
    against: str = ""
    theirs: Figure | None = None
    max_ratio: float | None = None
    max_ours: float | None = None

    @property
    def ratio(self) -> float | None:
        if isinstance(self.ours, Unmeasured) or isinstance(self.theirs, Unmeasured | None):
            return None
        return self.ours / self.theirs

    @property
    def verdict(self) -> str:
        value = self.ours if self.max_ratio is None else self.ratio
        limit = self.max_ours if self.max_ratio is None else self.max_ratio
        if limit is None:
            return ""
        if isinstance(value, Unmeasured | None):
            return "not measured"
        return "met" if value <= limit else "**missed**"

    def show(self, figure: Figure) -> str:
        if isinstance(figure, Unmeasured):
            return "not measured"
        number = f"{figure:,.0f}" if figure >= 100 else f"{figure:.3g}"
        return number + (self.unit if self.unit in ("", "%") else f" {self.unit}")

    def cells(self) -> list[str]:
        theirs = "" if self.theirs is None else f"{self.against}: {self.show(self.theirs)}"
        ratio = "" if self.ratio is None else f"{self.ratio:.3g}"
        target = ""
        if self.max_ratio is not None:
            target = f"ratio ≤ {self.max_ratio:g}"
        elif self.max_ours is not None:
            target = f"≤ {self.show(self.max_ours)}"
        return [self.work, self.show(self.ours), theirs, ratio, target, self.verdict]

    def as_json(self) -> dict[str, object]:
        figures = {
            key: {"not_measured": value.why} if isinstance(value, Unmeasured) else value
            for key, value in vars(self).items()
        }
        return figures | {"ratio": self.ratio, "verdict": self.verdict.strip("*")}


@dataclass
class Table:
    rows: list[Row]
    notes: list[str] = field(default_factory=list)

    def markdown(self) -> str:
        heads = ["Work", "kerf", "Against", "Ratio", "Target", "Verdict"]
        figures = [figure for row in self.rows for figure in (row.ours, row.theirs)]
        reasons = dict.fromkeys(each.why for each in figures if isinstance(each, Unmeasured))
        notes = self.notes + [f"Not measured: {why}." for why in reasons]
        return markdown(heads, [row.cells() for row in self.rows], notes)

    def as_json(self) -> dict[str, object]:
        return {"rows": [row.as_json() for row in self.rows], "notes": self.notes}


def markdown(heads: list[str], rows: list[list[str]], notes: list[str]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in [heads, *rows]]
    lines.insert(1, "|---" * len(heads) + "|")
    return "\n".join([*lines, "", *(f"- {note}" for note in notes)]).rstrip()
