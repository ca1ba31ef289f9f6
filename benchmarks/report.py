"""Turns measurements into Markdown tables and a chart."""

import argparse
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean, geometric_mean, variance

import numpy as np
from matplotlib.figure import Figure
from measure import Measurement

Results = dict[str, dict[str, Measurement]]
"""By workload, and then by library."""

DOCS = Path(__file__).resolve().parent.parent / "docs"
SPREAD = ["geometric mean", "least", "most"]
PEERS = {"oneDAL": "#1f6f8b", "scikit-learn": "#e09f3e"}


def parser(description: str | None) -> argparse.ArgumentParser:
    """The options that every benchmark has."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--write", action="store_true", help="rewrite the figures in docs/")
    return parser


def publish(sections: dict[str, str], write: bool) -> None:
    """Print the sections, and perhaps put each between its marks in the docs."""
    print("\n\n".join(f"{name}\n\n{text}" for name, text in sections.items()))
    section = re.compile(rf"<!-- ({'|'.join(sections)}) -->.*?<!-- end -->", re.DOTALL)
    for page in DOCS.rglob("*.md") if write else ():
        page.write_text(
            section.sub(lambda found: f"<!-- {found[1]} -->\n{sections[found[1]]}\n<!-- end -->", page.read_text())
        )


def processor(threads: int) -> str:
    """Say what figures were measured on."""
    cpu = Path("/proc/cpuinfo").read_text()
    name, simd = re.findall(r"model name\s*: (.*)", cpu), "AVX-512" if "avx512_vbmi2" in cpu else "no AVX-512"
    return f"{threads} threads of one {name[0] if name else 'CPU'} ({simd})"


def milliseconds(seconds: float) -> str:
    """A time in milliseconds, to three digits or more."""
    return f"{1000 * seconds:,.0f}" if seconds >= 0.1 else f"{1000 * seconds:.3g}"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A Markdown table whose columns after the first hold numbers."""
    lines = [header, ["---", *["---:"] * (len(header) - 1)], *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def spread(ratios: Sequence[float]) -> list[str]:
    """The cells under the headings `SPREAD`."""
    summaries = (summary(ratios) for summary in (geometric_mean, min, max))
    return [f"{ratio:.{1 if ratio >= 1 else 2}f}x" for ratio in summaries]


def speedups(results: Results, step: str, peer: str, ours: str = "silvan") -> list[float]:
    """How many times as fast as a peer one entrant is at `fit` or `predict`, on each workload."""
    return [getattr(row[peer], step) / getattr(row[ours], step) for row in results.values()]


def times(results: Results, step: str) -> str:
    """Milliseconds, each beside its speed relative to oneDAL."""
    ratios = {name: speedups(results, step, "oneDAL", name) for name in next(iter(results.values()))}
    rows = [
        [workload, *(f"{milliseconds(getattr(row[name], step))} ({ratios[name][index]:.2f}x)" for name in ratios)]
        for index, (workload, row) in enumerate(results.items())
    ]
    means = [f"**{geometric_mean(ratio):.2f}x**" for ratio in ratios.values()]
    return table(["workload", *ratios], [*rows, ["**geometric mean**", *means]])


def with_onnxruntime(results: Results) -> Results:
    """The results, with silvan's forests in onnxruntime as one more entrant."""
    return {name: {**row, "onnxruntime": Measurement(predict=row["silvan"].exported)} for name, row in results.items()}


def headline(results: Results) -> str:
    """The geometric means and the worst cases."""
    peers = [min(row["oneDAL"].predict, row["silvan"].exported) / row["silvan"].predict for row in results.values()]
    ratios = {
        "fit, against oneDAL": speedups(results, "fit", "oneDAL"),
        "fit, against scikit-learn": speedups(results, "fit", "scikit-learn"),
        "predict, against the faster of oneDAL and onnxruntime": peers,
        "predict, against scikit-learn": speedups(results, "predict", "scikit-learn"),
    }
    leads = {
        f"fit, against {peer}": fmean(fmean(row["silvan"].scores) - fmean(row[peer].scores) for row in results.values())
        for peer in PEERS
    }
    rows = ([name, *spread(each), f"{leads[name]:+.4f}" if name in leads else ""] for name, each in ratios.items())
    return table([f"speed on {len(results)} workloads", *SPREAD, "mean accuracy or R², minus the peer's"], rows)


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
        memory, size = ([getattr(row[name], what) / 1e6 for name in names] for what in ("memory", "size"))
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
