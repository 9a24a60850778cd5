"""An experiment's results as Markdown tables and as CSV. Intervals are Student's, at 95%, over the seeds."""

import csv
import io
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from husky_coach_core.benchmark.experiment import Experiment, Published
from husky_coach_core.benchmark.intervals import compute_seed_interval
from husky_coach_core.benchmark.jobs import Metrics
from husky_coach_core.benchmark.plan import Result
from husky_coach_core.benchmark.timing import TimingJob

Cells = dict[str, str]
THESIS_METRICS = {
    "success_rate": "Success",
    "collision_rate": "Collisions",
    "timeout_rate": "Time-outs",
    "mean_steps": "Steps",
}
TIMINGS = {
    "step": ("A step of the simulator", "IR-SIM"),
    "update": ("An update", "Stable-Baselines3"),
    "act": ("`Policy.act`", ""),
}


def group_by_variant(results: Iterable[Result], trial: str) -> dict[str, list[Metrics]]:
    """Return each variant's metrics on `trial`, with one entry for each seed."""
    seeds = defaultdict(list)
    for result in results:
        if result.trial == trial:
            seeds[result.variant].append(result.metrics)
    return dict(seeds)


def format_score_tables(experiment: Experiment, results: Sequence[Result]) -> str:
    """Return the Markdown tables of every trial, and of any published results."""
    tables = []
    for name, trial in experiment.trials.items():
        variants, published = group_by_variant(results, name), experiment.published.get(name, {})
        if not variants:
            continue
        if trial.reach is not None:
            rows = [{"Variant": variant} | _format_reach_cells(seeds) for variant, seeds in variants.items()]
            tables.append(_format_markdown_table(f"{name}: the first policy with {100 * trial.reach:g}% success", rows))
            continue
        title = f"{name}: {next(iter(variants.values()))[0]['episodes']:,.0f} episodes"
        tables.append(
            _format_markdown_table(
                title, [{"Variant": variant} | _format_score_cells(seeds) for variant, seeds in variants.items()]
            )
        )
        for best in (False, True):
            rows = [
                {"Variant": v} | _format_published_cells(seeds, published[v], best)
                for v, seeds in variants.items()
                if v in published
            ]
            tables.append(
                _format_markdown_table(
                    f"{name}: {'the best seed' if best else 'the mean'}, and (the published figure)", rows
                )
            )
    return "\n".join(filter(None, tables))


def format_timing_tables(jobs: Sequence[TimingJob]) -> str:
    """Return a Markdown table for each kind of timing."""
    tables = []
    for kind, (title, peer) in TIMINGS.items():
        cases = defaultdict(list)
        for job in jobs:
            if job.kind == kind:
                cases[job.label].append(job.read_metrics())
        rows = []
        for label, seeds in cases.items():
            ours = np.array([metrics["ours"] for metrics in seeds])
            rows.append(
                {
                    "Case": label,
                    "Milliseconds": _format_mean(1000 * ours, ".3f"),
                    "Per second": f"{1 / ours.mean():,.0f}",
                }
            )
            if "peer" in seeds[0]:
                theirs = np.array([metrics["peer"] for metrics in seeds])
                rows[-1][f"{peer}, ms"] = _format_mean(1000 * theirs, ",.1f")
                rows[-1]["Times as fast"] = f"{theirs.mean() / ours.mean():,.1f}"
                rows[-1]["Worst seed"] = f"{(theirs / ours).min():,.1f}"
        tables.append(_format_markdown_table(title, rows))
    return "\n".join(tables)


def format_csv(rows: Sequence[dict[str, object]]) -> str:
    """Return `rows` as CSV, with a column for every key of any row."""
    table = io.StringIO()
    writer = csv.DictWriter(table, list({name: None for row in rows for name in row}), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return table.getvalue()


def _format_score_cells(seeds: list[Metrics]) -> Cells:
    def get_column(name: str) -> np.ndarray:
        return np.array([metrics[name] for metrics in seeds if name in metrics])

    cells = {
        "Seeds": str(len(seeds)),
        "Trained steps": f"{seeds[0]['step']:,.0f}" if "step" in seeds[0] else "",
        "Seconds": f"{get_column('seconds').mean():,.0f}" if "seconds" in seeds[0] else "",
        "Success, %": _format_mean(100 * get_column("success_rate"), ".1f", highest=100),
        "Worst seed": f"{100 * get_column('success_rate').min():.1f}",
        "Collisions, %": _format_mean(100 * get_column("collision_rate"), ".2f", highest=100),
        "Time-outs, %": _format_mean(100 * get_column("timeout_rate"), ".1f", highest=100),
        "Steps of a success": _format_mean(get_column("success_steps"), ".1f"),
        "Seconds of a success": _format_mean(get_column("success_seconds"), ".1f"),
        "Near steps, %": _format_mean(100 * get_column("near_rate"), ".1f", highest=100),
    }
    if (person_collisions := get_column("person_collision_rate")).any():
        cells["Collisions with people, %"] = _format_mean(100 * person_collisions, ".2f", highest=100)
    if (unreachable := get_column("unreachable_episodes")).any():
        cells["Episodes with no route"] = f"{unreachable.max():,.0f}"
    if (meetings := get_column("meetings")).any():
        kept_right = 100 * get_column("kept_right")[meetings > 0] / meetings[meetings > 0]
        cells |= {"Meetings": f"{meetings.mean():,.0f}", "Kept right, %": _format_mean(kept_right, ".1f", highest=100)}
    return cells


def _format_reach_cells(seeds: list[Metrics]) -> Cells:
    """A seed that never got there counts with its whole run, which makes the mean a lower bound."""
    reached = sum(bool(metrics["reached"]) for metrics in seeds)
    cells = {"Seeds that reach it": f"{reached} of {len(seeds)}"}
    for title, name in (("Steps", "step"), ("Seconds", "seconds")):
        values, style = np.array([metrics[name] for metrics in seeds]), ",.0f" if name == "step" else ",.1f"
        cells[title] = _format_mean(values, style) if reached == len(seeds) else f"over {values.mean():{style}}"
        cells[f"{title}, worst seed"] = ("" if reached == len(seeds) else "over ") + f"{values.max():{style}}"
    return cells


def _format_published_cells(seeds: list[Metrics], published: Published, best: bool) -> Cells:
    chosen = [max(seeds, key=lambda metrics: metrics["success_rate"])] if best else seeds
    cells = {"Trained steps": f"{seeds[0].get('step', 0):,.0f} ({published.step:,})"}
    for (name, title), theirs in zip(THESIS_METRICS.items(), published.best if best else published.mean, strict=True):
        style = ".1%" if name.endswith("_rate") else ".1f"
        cells[title] = f"{np.mean([metrics[name] for metrics in chosen]):{style}} ({theirs:{style}})"
    return cells


def _format_mean(values: np.ndarray, style: str, highest: float = math.inf) -> str:
    if len(values) < 2:
        return f"{values[0]:{style}}" if len(values) else ""
    low, high = compute_seed_interval(values.tolist(), highest=highest)
    return f"{values.mean():{style}} ({low:{style}} to {high:{style}})"


def _format_markdown_table(title: str, rows: list[Cells]) -> str:
    columns = list({name: None for row in rows for name in row})
    lines = [columns, ["---"] * len(columns), *([row.get(name, "") for name in columns] for row in rows)]
    return f"## {title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines) if rows else ""
