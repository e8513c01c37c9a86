"""Asks afterglow for the fixes that span a job's actions. It needs no Spark."""

import json
import subprocess
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
JOBS = sorted(path.name for path in (HERE / "jobs").iterdir())
CONFIG = ["--config", str(HERE / "afterglow.toml"), "--rules", str(HERE / "rules")]
RULES = {
    "broadcast.nested-loop",
    "broadcast.rdd-join",
    "cache.read-once",
    "cache.recomputed-write",
    "cache.repeated-work",
    "custom.early-filter",
    "driver.logged-counts",
    "driver.schema-inference",
    "driver.totals-in-loop",
    "partitioning.single-task",
    "plan.group-by-key",
    "plan.needless-distinct",
    "plan.sorted-write",
    "pruning.pushdown",
    "udf.pandas-groups",
    "udf.python-row",
}
# These change a job and not one query, so the oracle cannot run them.
JOB_ACTIONS = {
    "broadcast_rdd",
    "combine_by_key",
    "give_schema",
    "merge_totals",
    "read_back",
    "remove_distinct",
    "remove_logging",
    "split_jdbc_read",
    "use_built_ins",
}


def log_of(job: str) -> Path:
    return HERE / "logs" / f"{job}.zstd"


def _call(binary: Path, *arguments: object) -> Any:
    command = [str(binary), *map(str, arguments), *CONFIG, "--format", "json"]
    return json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))


def fix(binary: Path, job: str, source: Path, *flags: str) -> Any:
    """Tiny tables earn no warning, so each finding is asked for by its id."""
    found = _call(binary, "diagnose", log_of(job), "--all")["findings"]
    chosen = [f"--apply={finding['id']}" for finding in found if finding["rule"] in RULES]
    return _call(binary, "fix", log_of(job), "--source", source, "--conditional", *chosen, *flags)
