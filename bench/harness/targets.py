"""Judges Weft's figures against its targets."""

from dataclasses import dataclass

from .model import Result, Target
from .wording import figure_text


@dataclass(frozen=True)
class Verdict:
    workload: str
    figure: str
    target: str
    measured: str
    holds: bool


def compare(result: Result, target: Target) -> tuple[str, bool]:
    weft, metric = result.row.entrants[0], result.row.metrics[0]
    if target.rival is None:
        figure = result.median(weft, metric)
        return f"{figure:.1f} {metric.unit}", figure <= target.limit
    ratio = result.ratio(weft, target.rival, metric)
    if ratio is None:
        return f"no figure for {target.rival.label}", False
    fraction = f" (1/{1 / ratio:.1f})" if 0 < ratio and target.limit <= 1 / 2 else ""
    return f"{ratio:.3f}{fraction} × {target.rival.label}", ratio <= target.limit


def judge(results: list[Result]) -> list[Verdict]:
    """Leaves out the rows whose rivals did not run."""
    verdicts = []
    for result in results:
        row = result.row
        if not row.targets or any(target.rival not in (None, *row.entrants)
                                  for target in row.targets):
            continue
        texts, held = zip(*(compare(result, target) for target in row.targets))
        figure = figure_text(result.median(row.entrants[0], row.metrics[0]))
        verdicts.append(Verdict(row.title, f"{figure} {row.metrics[0].unit}",
                                "; ".join(target.text for target in row.targets),
                                "; ".join(texts), all(held)))
    return verdicts


def verdict_table(verdicts: list[Verdict]) -> list[list[str]]:
    return [["Workload", "Weft", "Target: at most", "Measured", "Verdict"]] + [
        [verdict.workload, verdict.figure, verdict.target, verdict.measured,
         "holds" if verdict.holds else "misses"] for verdict in verdicts]
