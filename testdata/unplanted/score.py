"""The figures of the unplanted lab, from its recorded results. It needs no Spark.

Usage: python3 -m unplanted.score
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import median

import tomllib
from lab.effect_errors import effect_table
from lab.markdown import table
from lab.prediction import Prediction

from unplanted.records import NOISE, RESULTS, Record, Round, load

LABELS = RESULTS.with_name("labels.toml")
LARGE_GAIN = 0.25


@dataclass(frozen=True)
class Label:
    """A model's reading of one job's warnings."""

    cause_warned: bool = False
    right_lines: list[str] = field(default_factory=list)


def _share(flags: Iterable[bool]) -> str:
    values = list(flags)
    return f"{sum(values)} of {len(values)}" if values else ""


def _median(values: Sequence[float]) -> str:
    return f"{median(values):.0%}" if values else ""


def _saved(step: Round) -> int:
    return 0 if step.fault else step.before_ms - step.after_ms


def _prediction(job: Record, step: Round) -> Prediction:
    return Prediction(job.name, _saved(step), step.saving_ms, step.low_ms, step.high_ms)


def _reference_gain(record: Record) -> int:
    return max(0, record.original_ms - record.reference_ms) if record.reference_ms else 0


def _gain_figures(jobs: Sequence[Record], labels: Mapping[str, Label]) -> dict[str, str]:
    patched = [job for job in jobs if job.rounds]
    compared = [job for job in jobs if job.reference_ms]
    possible = sum(map(_reference_gain, compared))
    gained = sum(job.original_ms - job.patched_ms for job in compared)
    large = [job for job in jobs if _reference_gain(job) >= LARGE_GAIN * job.original_ms]
    before, after = (sum(getattr(j, k) for j in patched) for k in ("original_ms", "patched_ms"))
    return {
        "Jobs that were patched": _share(bool(job.rounds) for job in jobs),
        "Their total time, before and after": f"{before / 1000:.0f} s, {after / 1000:.0f} s",
        "Patched jobs that run and give the same rows": _share(
            not job.rounds[-1].fault for job in patched
        ),
        "Patched jobs that got over 5% slower": _share(job.got_slower for job in patched),
        "Share of the references' gain": f"{gained / possible:.0%}" if possible else "",
        "Reference gains 25%, and its cause is warned of": _share(
            labels.get(job.name, Label()).cause_warned for job in large
        ),
    }


def _saving_figures(jobs: Sequence[Record]) -> dict[str, str]:
    rounds = [step for job in jobs for step in job.rounds]
    priced = [_prediction(job, step) for job in jobs for step in job.rounds if step.saving_ms]
    return {
        "Patches that saved over 5%": _share(_saved(s) > NOISE * s.before_ms for s in rounds),
        "Error of the saving, median": _median([saving.error for saving in priced]),
        "Real saving inside the range": _share(saving.in_range for saving in priced),
        "Width of the range over the saving, median": _median(
            [(saving.high_ms - saving.low_ms) / saving.predicted_ms for saving in priced]
        ),
        "SQL jobs whose leading fix is patched": _share(
            job.warnings[0].patched for job in jobs if job.is_sql and job.warnings
        ),
    }


def _line_figures(jobs: Sequence[Record], labels: Mapping[str, Label]) -> dict[str, str]:
    labelled = [(w, labels[j.name].right_lines) for j in jobs if j.is_pipeline for w in j.warnings]
    return {
        "Right line in a pipeline, with call sites": _share(
            w.line_with_call_sites in right
            for w, right in labelled
            if w.line_with_call_sites is not None
        ),
        "Right line from `--source` alone": _share(w.line in right for w, right in labelled),
        "Wrong line from `--source` alone": _share(
            bool(w.line) and w.line not in right for w, right in labelled
        ),
    }


def figures(jobs: Sequence[Record], labels: Mapping[str, Label]) -> dict[str, str]:
    return _gain_figures(jobs, labels) | _saving_figures(jobs) | _line_figures(jobs, labels)


def published() -> str:
    records = load(RESULTS)
    labels = {name: Label(**label) for name, label in tomllib.loads(LABELS.read_text()).items()}
    halves = {
        name: figures(jobs, labels)
        for name, late in (("Blind jobs", True), ("Other jobs", False))
        if (jobs := [record for record in records if record.late == late])
    }
    rows = [(name, *(half[name] for half in halves.values())) for name in figures([], labels)]
    return table(("Figure", *halves), rows)


def published_effects() -> str:
    """A patch counts for the first effect of its best fix."""
    savings = [
        (step.effect, _prediction(job, step))
        for job in load(RESULTS)
        for step in job.rounds
        if step.saving_ms
    ]
    return effect_table("Effect, in unplanted jobs", savings)


if __name__ == "__main__":
    print(published(), published_effects(), sep="\n", end="")
