"""Keeps the logs of the pipelines, for the manual and the tests. TPC's hold query text."""

from pathlib import Path

import pyspark
from lab.scrub import publish

from unplanted.jobs import Job

LOGS = Path(__file__).resolve().parent / "logs"


def keep_log(log: Path, name: str, job: Job, source: Path) -> None:
    """Tests quote a kept log's figures, so it is recorded again only after it is deleted."""
    kept = LOGS / f"{name}.zstd"
    names = {
        str(source): "/opt/jobs",
        str(job.data): "/data",
        str(log.parent / "out"): "/data/output",
        str(log.parent): "/var/spark",
        str(LOGS.parents[2]): "/opt/afterglow",
        str(Path(pyspark.__file__).parent): "/opt/spark",
    }
    if not kept.exists():
        publish(log, kept, names)
