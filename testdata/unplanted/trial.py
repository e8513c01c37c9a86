"""Runs one job as it is, after each call of `afterglow fix`, and as its reference rewrite."""

import json
import shutil
import subprocess
from pathlib import Path
from typing import Any

from lab.effect_errors import main_effect

from unplanted.jobs import Job
from unplanted.logs import keep_log
from unplanted.records import Finding, Record, Round
from unplanted.rows import same_rows
from unplanted.runner import Run, Runner

MAX_ROUNDS = 5
# Warm-up is a small part of a query that takes longer.
LONG_RUN_MS = 30_000


class Trial:
    def __init__(self, afterglow: Path, runner: Runner, work: Path) -> None:
        self._afterglow, self._runner, self._work = afterglow, runner, work

    def _call(self, command: str, log: Path, source: Path, *flags: str) -> Any:
        line = [str(self._afterglow), command, str(log), "--source", str(source), *flags]
        return json.loads(subprocess.check_output([*line, "--format", "json"], text=True))

    def _warnings(self, log: Path, source: Path) -> list[dict[str, Any]]:
        findings = self._call("diagnose", log, source)["findings"]
        return [finding for finding in findings if finding["severity"] != "info"]

    def _describe(self, job: Job, plain: Run, with_call_sites: Run) -> list[Finding]:
        def line(finding: dict[str, Any]) -> str:
            place = finding["location"]
            return f"{place['file']}:{place['line']}" if place else ""

        fixes = self._call("fix", plain.log, job.source, "--conditional")["fixes"]
        patched = {fix["finding_id"] for fix in fixes if fix["status"] == "patched"}
        others = self._call("diagnose", with_call_sites.log, job.source, "--all")["findings"]
        lines = {finding["id"]: line(finding) for finding in others}
        return [
            Finding(
                rule=finding["rule"],
                safety=finding["fixes"][0]["safety"] if finding["fixes"] else "",
                patched=finding["id"] in patched,
                line=line(finding),
                line_with_call_sites=lines.get(finding["id"]),
            )
            for finding in self._warnings(plain.log, job.source)
        ]

    def _patched_copy(self, job: Job, number: int) -> Path:
        """Beside it is the log from which it was patched."""
        return self._work / "patched" / job.name / str(number)

    def _rounds(self, job: Job, original: Run) -> list[Round]:
        rounds: list[Round] = []
        last, code = original, job.source
        while len(rounds) < MAX_ROUNDS:
            copy = self._patched_copy(job, len(rounds))
            shutil.rmtree(copy, ignore_errors=True)
            code = shutil.copytree(code, copy)
            shutil.copy(last.log, copy.with_suffix(".log"))
            patch = self._call("fix", last.log, copy, "--conditional", "--write")
            taken = [fix for fix in patch["fixes"] if fix["status"] == "patched"]
            if not taken:
                break
            saving = patch["saving"] or {}
            wall, low, high = (saving.get(key, 0) for key in ("wall_ms", "low_ms", "high_ms"))
            step = Round([fix["rule"] for fix in taken], wall, low, high, last.wall_ms, 0)
            step.effect = main_effect(taken[0]["fix"])
            rounds.append(step)
            try:
                last = self._runner.run(job.name, copy, job.data)
            except Exception as error:
                step.fault = f"fails with {type(error).__name__}"
                break
            step.after_ms = last.wall_ms
            if not same_rows(original.rows, last.rows):
                step.fault = "changes the rows"
                break
        if job.is_pipeline and last is not original:
            keep_log(last.log, f"{job.name}.patched", job, self._patched_copy(job, len(rounds) - 1))
        return rounds

    def _time_again(self, job: Job, record: Record) -> None:
        """Runs all sides in turn once more, so that warm-up and drift favour none of them."""

        def mean_with(first_ms: int, code: Path) -> int:
            return (first_ms + self._runner.run(job.name, code, job.data).wall_ms) // 2

        if job.reference and record.reference_ms:
            record.reference_ms = mean_with(record.reference_ms, job.reference)
        for number, step in reversed(list(enumerate(record.rounds))):
            if not step.fault:
                step.after_ms = mean_with(step.after_ms, self._patched_copy(job, number))
        before_ms = record.original_ms = mean_with(record.original_ms, job.source)
        for step in record.rounds:
            step.before_ms, before_ms = before_ms, step.after_ms

    def run(self, job: Job) -> Record:
        """The first run warms the JVM for this job's operators, and is not counted."""
        first = self._runner.run(job.name, job.source, job.data, call_sites=True)
        if not self._call("diagnose", first.log, job.source)["findings"] and not job.reference:
            return Record(job.name, job.late, job.is_sql, job.is_pipeline, first.wall_ms)
        is_warm = not job.is_pipeline and first.wall_ms > LONG_RUN_MS
        original = first if is_warm else self._runner.run(job.name, job.source, job.data)
        record = Record(job.name, job.late, job.is_sql, job.is_pipeline, original.wall_ms)
        record.warnings = self._describe(job, original, first)
        if job.is_pipeline:
            keep_log(original.log, job.name, job, job.source)
        record.rounds = self._rounds(job, original)
        if job.reference:
            reference = self._runner.run(job.name, job.reference, job.data)
            if same_rows(original.rows, reference.rows):
                record.reference_ms = reference.wall_ms
            else:
                print(f"{job.name}: the reference has other rows, so it is left out")
        if job.late or record.got_slower:
            self._time_again(job, record)
        return record
