"""Turns measurements into Markdown tables and a chart."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean, geometric_mean, variance

import numpy as np
from matplotlib.figure import Figure
from measure import Measurement

Results = dict[str, dict[str, Measurement]]
"""By workload, and then by library."""

PEERS = {"oneDAL": "#1f6f8b", "scikit-learn": "#e09f3e"}


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A Markdown table whose columns after the first hold numbers."""
    lines = [header, ["---", *["---:"] * (len(header) - 1)], *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def speedups(results: Results, step: str, peer: str, ours: str = "silvan") -> list[float]:
    """How many times as fast as a peer one entrant is at `fit` or `predict`, on each workload."""
    return [getattr(row[peer], step) / getattr(row[ours], step) for row in results.values()]


def times(results: Results, step: str) -> str:
    """Milliseconds, each beside its speed relative to oneDAL."""
    ratios = {name: speedups(results, step, "oneDAL", name) for name in next(iter(results.values()))}
    rows = [
        [workload, *(f"{1000 * getattr(row[name], step):,.1f} ({ratios[name][index]:.2f}x)" for name in ratios)]
        for index, (workload, row) in enumerate(results.items())
    ]
    means = [f"**{geometric_mean(ratio):.2f}x**" for ratio in ratios.values()]
    return table(["workload", *ratios], [*rows, ["**geometric mean**", *means]])


def scores(results: Results) -> str:
    """Mean scores, and silvan's lead over scikit-learn with its standard error."""
    rows, leads = [], []
    for workload, row in results.items():
        ours, theirs = row["silvan"].scores, row["scikit-learn"].scores
        leads.append(fmean(ours) - fmean(theirs))
        error = ((variance(ours) + variance(theirs)) / len(ours)) ** 0.5
        means = [f"{fmean(row[name].scores):.4f}" for name in ("silvan", *PEERS)]
        rows.append([workload, *means, f"{leads[-1]:+.4f} ± {error:.4f}"])
    mean = ["**mean**", "", "", "", f"**{fmean(leads):+.4f}**"]
    return table(["workload", "silvan", *PEERS, "silvan less scikit-learn"], [*rows, mean])


def sizes(results: Results) -> str:
    """Peak memory added by a fit, and the size of the pickled model."""
    names, rows = ("silvan", *PEERS), []
    for workload, row in results.items():
        memory, size = ([(getattr(row[name], what) or 0) / 1e6 for name in names] for what in ("memory", "size"))
        rows.append(
            [workload, *(f"{mb:,.0f}" for mb in memory), *(f"{mb:,.2f}" for mb in size), f"{size[2] / size[0]:.0f}x"]
        )
    header = [f"{what} MB: {name}" for what in ("memory", "model") for name in names]
    return table(["workload", *header, "smaller than scikit-learn's"], rows)


def family(results: Results) -> str:
    """Silvan beside the one peer of each row."""
    rows = []
    for case, row in results.items():
        (_, ours), (peer, theirs) = row.items()
        fits = [f"{1000 * ours.fit:,.1f}", f"{1000 * theirs.fit:,.1f}", f"{theirs.fit / ours.fit:.1f}x"]
        means = [f"{fmean(found.scores):.4f}" for found in (ours, theirs)]
        rows.append([case, peer, *fits, f"{theirs.predict / ours.predict:.1f}x", *means])
    return table(["case", "peer", "fit ms", "peer's", "fit speed", "predict speed", "score", "peer's"], rows)


def chart(results: Results, path: Path) -> None:
    """Draw silvan's speed relative to each peer."""
    figure = Figure(figsize=(9, 1.2 + 0.42 * len(results)), layout="constrained")
    for axes, step in zip(figure.subplots(1, 2, sharey=True), ("fit", "predict"), strict=True):
        for offset, (peer, colour) in zip((-0.2, 0.2), PEERS.items(), strict=True):
            bars = axes.barh(
                np.arange(len(results)) + offset, speedups(results, step, peer), 0.38, color=colour, label=peer
            )
            axes.bar_label(bars, fmt="%.1fx", padding=2, fontsize=8)
        axes.set_yticks(range(len(results)), list(results), parse_math=False)
        axes.set(title=f"{step}: times as fast as", ylim=(len(results) - 0.5, -0.5))
        axes.margins(x=0.12)
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False)
    figure.savefig(path, dpi=110)
