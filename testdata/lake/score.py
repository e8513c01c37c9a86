"""Scores afterglow on the committed pairs. It needs no Spark."""

import argparse
import json
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from lab import scrub
from lab.afterglow import Afterglow, Finding, is_warning
from lab.launch import PACKAGE_PARENT
from lab.rawlog import read_raw_log

from lake.case import FORMATS, Case
from lake.cases import PAIRS

LOGS = Path(__file__).parent / "logs"


def planted_finding(afterglow: Afterglow, log: Path, case: Case, *flags: str) -> Finding | None:
    language = "pyspark" if case.batches else "sql"
    if case.group == "untimed":
        flags += ("--config", str(Path(__file__).with_name("untimed.toml")))
    findings = afterglow.call("diagnose", log, "--language", language, *flags)["findings"]
    return next((finding for finding in findings if finding["rule"] == case.rule), None)


def publish(name: str, work_dir: Path) -> None:
    """A pair for which no fix was printed keeps only its problem run."""
    runs = work_dir / "runs" / name
    names = {
        str(work_dir / "tables"): "/data/lake",
        str(work_dir): "/var/spark",
        str(PACKAGE_PARENT): "/opt/jobs",
        str(work_dir.parent): "/opt/jars",
        str(Path(sys.prefix).resolve()): "/opt/python",
        sys.prefix: "/opt/python",
    }
    timed = (runs / "timed").exists()
    record = {}
    for side in ("problem", "fixed"):
        if (log := runs / f"{side}.json").exists():
            scrub.publish(log, LOGS / name / f"{side}.zstd", names)
            rows = json.loads((runs / f"{side}-rows.json").read_text(encoding="utf-8"))
            record[side] = {"wall_ms": read_raw_log(log).wall_ms if timed else None, "output": rows}
    if "fixed" in record:
        fix = json.loads((runs / "fix.json").read_text(encoding="utf-8"))
        code = (fix["code"] or "").replace(str(work_dir / "tables"), "/data/lake")
        record["fix"] = {"action": fix["action"]["kind"], "code": code, "conf": fix["conf"]}
    (LOGS / name / "pair.json").write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")


@dataclass(frozen=True)
class Outcome:
    """`saved_ms` is None for a pair that was not timed."""

    name: str
    found: bool
    same_rows: bool | None
    fix_was_run: bool
    saved_ms: int | None
    predicted_ms: float
    fixed_warnings: list[str]

    @property
    def error(self) -> float:
        """Of the predicted saving, as a share of the real one."""
        saved = self.saved_ms or 0
        return abs(self.predicted_ms - saved) / saved if saved > 0 else 1


def what_runs(fix: Mapping[str, Any]) -> tuple[list[str], Any]:
    """The code without its comments, and the settings."""
    lines = (fix.get("code") or "").splitlines()
    return [line for line in lines if not line.startswith(("# ", "-- "))], fix.get("conf")


def outcome_of(afterglow: Afterglow, name: str) -> Outcome:
    record = json.loads((LOGS / name / "pair.json").read_text(encoding="utf-8"))
    finding = planted_finding(afterglow, LOGS / name / "problem.zstd", PAIRS[name][1])
    if "fixed" not in record:
        return Outcome(name, False, None, False, None, 0, [])
    before, after = record["problem"]["wall_ms"], record["fixed"]["wall_ms"]
    saved = before - after if before else None
    any_size = planted_finding(afterglow, LOGS / name / "problem.zstd", PAIRS[name][1], "--all")
    fix = any_size["fixes"][PAIRS[name][1].fix] if any_size else {}
    predicted = ((any_size or {}).get("saving") or {}).get("wall_ms", 0)
    return Outcome(
        name,
        found=finding is not None and (saved is None or saved > 0),
        same_rows=record["problem"]["output"] == record["fixed"]["output"],
        fix_was_run=what_runs(fix) == what_runs(record["fix"]),
        saved_ms=saved,
        predicted_ms=predicted,
        fixed_warnings=[
            f["rule"] for f in afterglow.findings(LOGS / name / "fixed.zstd") if is_warning(f)
        ],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("afterglow", type=Path)
    afterglow = Afterglow(parser.parse_args().afterglow.resolve())
    timed = sorted(name for name, (_, case) in PAIRS.items() if case.group != "untimed")
    outcomes = [outcome_of(afterglow, name) for name in timed if (LOGS / name).exists()]
    for o in outcomes:
        times = f"saved {(o.saved_ms or 0) / 1000:.1f} s, predicted {o.predicted_ms / 1000:.1f} s"
        print(
            f"{o.name:34} {'found' if o.found else 'MISSED':6}",
            "not timed" if o.saved_ms is None else times,
            *o.fixed_warnings,
        )
    for table_format in FORMATS:
        for groups in (["early"], ["late"], ["early", "late"]):
            part = [
                o
                for o in outcomes
                if PAIRS[o.name][0] == table_format and PAIRS[o.name][1].group in groups
            ]
            if not part:
                continue
            run = [o for o in part if o.same_rows is not None]
            errors = [o.error for o in part if o.saved_ms is not None]
            print(
                f"{table_format} {' and '.join(groups)}:"
                f" {sum(o.found for o in part)} of {len(part)} found,"
                f" {sum(bool(o.same_rows) for o in run)} of {len(run)} fixes kept the rows,"
                f" median error {median(errors or [1]):.0%} over {len(errors)} timed,"
                f" {sum(bool(o.fixed_warnings) for o in run)} fixed runs with a warning"
            )


if __name__ == "__main__":
    main()
