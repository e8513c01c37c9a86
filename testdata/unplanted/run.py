"""Runs the lab of unplanted jobs on real Spark; see docs/accuracy.md."""

import argparse
from fnmatch import fnmatch
from pathlib import Path

from unplanted import records
from unplanted.jobs import pipeline_jobs, query_jobs, write_missing_data
from unplanted.runner import Runner
from unplanted.trial import Trial


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="+", help="names with wildcards, such as h17 or q[0-9]*")
    parser.add_argument("--afterglow", type=Path, required=True)
    parser.add_argument("--tpc", type=Path, required=True, help="what unplanted.tpc wrote")
    parser.add_argument("--work", type=Path, default=Path("build/unplanted"))
    options = parser.parse_args()
    work = options.work.resolve()
    runner = Runner(work / "runs")
    trial = Trial(options.afterglow.resolve(), runner, work)
    for job in query_jobs(options.tpc.resolve()) + pipeline_jobs(work / "data"):
        if any(fnmatch(job.name, pattern) for pattern in options.jobs):
            write_missing_data(job)
            record = trial.run(job)
            records.save(records.RESULTS, record)
            print(f"{job.name}: {record.original_ms} ms, then {record.patched_ms} ms", flush=True)


if __name__ == "__main__":
    main()
