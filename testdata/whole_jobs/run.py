"""Runs the jobs in jobs/ on real Spark and tiny tables, before and after `afterglow fix`.

    python -m whole_jobs.run [--keep-logs] [JOB]...

It records each job in logs/, and the diffs that gave the same rows in diffs/. Run it in testdata/,
with a Python that has PySpark, and ../python on its path. $AFTERGLOW names the binary.
"""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

import pyspark
from lab.scrub import publish
from pyspark.sql import SparkSession
from unplanted.rows import same_rows
from unplanted.runner import Runner

from whole_jobs.fixes import HERE, JOBS, fix, log_of

ORDERS = """SELECT id AS order_id, id % 21 AS customer_id, nullif(id * 7 % 500, 14) AS cents,
    elt(int(id % 8 + 1), 'x', ' a.b ', '', NULL, 'a@b', 'me@you@a.b', 'a.b', 'Élan') AS note
    FROM range(0, 600, 1, 2)"""
CUSTOMERS = """SELECT id AS customer_id, elt(int(id % 3 + 1), 'SE', 'NO', 'DK') AS country,
    date_add(DATE '2025-12-20', int(id * 5 % 18)) AS since FROM range(0, 18, 1, 2)"""
LINES = "SELECT id AS line_id, id % 610 AS order_id, id * 3 % 40 AS units FROM range(0, 1500, 1, 2)"
# The ranges overlap; one runs backwards, and one has no end.
BANDS = """SELECT id AS band, id * 25 AS low, nullif(id * 25 + id % 4 * 20 - 5, 120) AS high,
    date_add(DATE '2025-12-18', int(id)) AS opens,
    date_add(DATE '2025-12-17', int(id + id % 5)) AS closes FROM range(0, 16, 1, 1)"""


def write_tables(data: Path) -> None:
    spark = SparkSession.builder.master("local[1]").appName("tables").getOrCreate()
    orders, customers = spark.sql(ORDERS), spark.sql(CUSTOMERS)
    orders.write.parquet(str(data / "orders"))
    orders.write.json(str(data / "orders_json"))
    orders.select("customer_id", "cents").dropna().write.csv(str(data / "orders_text"))
    customers.write.parquet(str(data / "customers"))
    customers.write.csv(str(data / "customers_csv"), header=True)
    spark.sql(LINES).write.parquet(str(data / "lines"))
    spark.sql(BANDS).write.parquet(str(data / "bands"))
    spark.sql(BANDS).select("band", "low").write.csv(str(data / "bands_csv"), header=True)
    shop = f"jdbc:derby:{data}/shop;create=true"
    spark.sparkContext.setSystemProperty("derby.stream.error.file", str(data / "derby.log"))
    orders.drop("note").write.jdbc(shop, "orders")
    customers.drop("country").write.jdbc(shop, "customers")
    spark.stop()


def check(runner: Runner, job: str, work: Path, keep_log: bool) -> bool:
    before = runner.run(job, HERE / "jobs" / job, work / "data")
    if not keep_log:
        spark_home = str(Path(pyspark.__file__).parent)
        names = {str(work): "/data", str(HERE): "/opt/jobs", spark_home: "/opt/spark"}
        publish(before.log, log_of(job), names)
    copy = Path(shutil.copytree(HERE / "jobs" / job, work / job))
    diff = fix(Path(os.environ["AFTERGLOW"]), job, copy, "--write")["diff"]
    same = bool(before.rows) and same_rows(before.rows, runner.run(job, copy, work / "data").rows)
    if same:
        (HERE / "diffs" / f"{job}.diff").write_text(diff, encoding="utf-8")
    print(
        f"{job}: {'the same' if same else 'OTHER'} rows in {len(before.rows)} outputs", flush=True
    )
    return same


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=JOBS)
    parser.add_argument("--keep-logs", action="store_true", help="patch by the recorded logs")
    options = parser.parse_args()
    sys.dont_write_bytecode = True
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        runner = Runner(work / "runs")
        write_tables(work / "data")
        results = [check(runner, job, work, options.keep_logs) for job in options.jobs]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
