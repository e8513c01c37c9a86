"""The lab's jobs, each with its code, its reference rewrite and its data."""

import runpy
import shutil
from dataclasses import dataclass
from pathlib import Path

from pyspark.sql import SparkSession

PIPELINES = Path(__file__).resolve().parent / "pipelines"
QUERIES = PIPELINES.with_name("queries")
# With QUERIES, these were blind when results.jsonl was recorded. A new first score needs new jobs.
LATE_PIPELINES = {
    "claims_review",
    "course_progress",
    "hotel_occupancy",
    "meter_billing",
    "music_royalties",
}


@dataclass(frozen=True)
class Job:
    name: str
    late: bool
    source: Path
    reference: Path | None
    data: Path

    @property
    def is_sql(self) -> bool:
        return any(self.source.rglob("*.sql"))

    @property
    def is_pipeline(self) -> bool:
        return self.source.is_relative_to(PIPELINES)


def _query_folder(query: Path, folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(query, folder / "query.sql")
    (folder / "spark-defaults.conf").write_text("spark.master local[2]\n", encoding="utf-8")
    return folder


def query_jobs(tpc: Path) -> list[Job]:
    """TPC's queries, and ours over TPC-DS's tables. `tpc` is what unplanted.tpc wrote."""
    jobs = []
    for query in sorted((tpc / "queries").iterdir()):
        source = _query_folder(query, tpc / "jobs" / query.stem)
        data = tpc / ("tpcds" if query.stem.startswith("q") else "tpch")
        jobs.append(Job(query.stem, False, source, None, data))
    for own in sorted(QUERIES.iterdir()):
        source = _query_folder(own / "job/query.sql", tpc / "jobs" / own.name)
        reference = own / "reference" if (own / "reference").exists() else None
        jobs.append(Job(own.name, True, source, reference, tpc / "tpcds"))
    return jobs


def pipeline_jobs(data: Path) -> list[Job]:
    return [
        Job(p.name, p.name in LATE_PIPELINES, p / "job", p / "reference", data / p.name)
        for p in sorted(PIPELINES.iterdir())
    ]


def write_missing_data(job: Job) -> None:
    if not job.data.exists():
        spark = SparkSession.builder.master("local[2]").appName("data").getOrCreate()
        runpy.run_path(str(PIPELINES / job.name / "data.py"))["write"](spark, str(job.data))
        spark.stop()
