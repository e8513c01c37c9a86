"""Runs the jobs in jobs/ on real Spark, in one JVM and on tiny tables.

    python -m patching.run [JOB]...

It records each job in logs/, patches a copy with git apply, runs that, and compares the rows. The
diffs that passed go in diffs/.

Run it in testdata/, with a Python that has PySpark. $AFTERGLOW names the binary. The rules in
rules/ ask for a fix at every join, filter and write, since tiny tables earn none. The job
`rewrites` has rules of its own, which ask for each rewrite of SQL.
"""

import os
import re
import runpy
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import pyspark
from lab.scala import compile_main
from lab.scrub import publish
from pyarrow import parquet
from pyspark.sql import SparkSession

HERE = Path(__file__).resolve().parent
TABLES = {
    "customers": """id AS customer_id, elt(int(id % 3 + 1), 'SE', 'NO', 'DK') AS country
        FROM range(18)""",
    "products": "id AS product_id, concat('c', id % 2) AS category FROM range(6)",
    "orders": """id AS order_id, nullif(id % 21, 5) AS customer_id, id % 7 AS product_id,
        id * 3 % 50 AS amount, if(id % 4 = 0, 'open', 'paid') AS status,
        date_add(DATE '2025-12-20', int(id * 2)) AS ordered_on FROM range(60)""",
    "sales": """id % 19 AS customer_id, id % 7 AS product_id, int(id % 5 + 1) AS units,
        CAST(id * 7 % 93 / 3 AS decimal(7, 2)) AS price,
        CAST(nullif(id % 11, 3) / 7 AS decimal(7, 2)) AS cost FROM range(200)""",
    "bands": """id AS band, id * 6 AS low, id * 6 + id % 4 * 5 - 2 AS high,
        date_add(DATE '2025-12-20', int(id * 9)) AS first_day,
        date_add(DATE '2025-12-20', int(id * 13)) AS last_day FROM range(8)""",
    "events": """*, to_date(event_ts) AS event_date FROM (
        SELECT id AS event_id, id % 20 AS customer_id, id % 7 AS product_id,
               elt(int(id % 3 + 1), 'view', 'buy', 'ping') AS kind,
               timestamp_seconds(1772323200 + id * 7200) AS event_ts FROM range(60))""",
}


def code_of(job: str) -> Path:
    return HERE / job / "job" if job == "rewrites" else HERE / "jobs" / job


def rules_of(job: str) -> Path:
    return HERE / job / "rules" if job == "rewrites" else HERE / "rules"


def start(name: str, work: Path, logs: Path | None = None) -> Any:
    settings = {
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "spark.driver.host": "localhost",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.warehouse.dir": str(work / "warehouse"),
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.artifact.isolation.enabled": "false",
        "spark.sql.autoBroadcastJoinThreshold": "-1",
        "spark.eventLog.enabled": str(logs is not None),
        "spark.eventLog.dir": str(logs or work),
        "spark.eventLog.compress": "false",
        "spark.eventLog.rolling.enabled": "false",
    }
    spark = SparkSession.builder.master("local[1]").appName(name).config(map=settings).getOrCreate()
    spark.sparkContext.setLogLevel("ERROR")
    return spark


def make_tables(work: Path) -> dict[str, str]:
    """Writes the tables, and returns their schemas."""
    spark = start("tables", work)
    schemas = {}
    for name, query in TABLES.items():
        rows = spark.sql(f"SELECT {query}")
        schemas[name] = rows._jdf.schema().toDDL()
        folders = ["event_date"] if name == "events" else []
        rows.write.partitionBy(*folders).parquet(str(work / "lake" / name))
    spark.stop()
    return schemas


def run_sql(spark: Any, text: str) -> None:
    for statement in re.sub(r"--.*", "", text).split(";"):
        if statement.strip():
            spark.sql(statement)


def run_model(spark: Any, model: Path) -> None:
    """As dbt would build it as a table."""
    text = re.sub(r"{{ config.*?}}|{#.*?#}", "", model.read_text())
    text = re.sub(r"{{ source\('(\w+)', '(\w+)'\) }}", r"\1.\2", text)
    text = re.sub(r"{{ ref\('(\w+)'\) }}", r"out.\1", text)
    text = text.replace('{{ var("since") }}', "2026-03-03")
    spark.sql(f"CREATE TABLE out.{model.stem} USING parquet AS\n{text}")


def run_scala(spark: Any, source: Path, out: Path) -> None:
    classes = out.with_name(f"{out.name}_classes")
    classes.mkdir()
    compile_main(source, classes)(out)


def rows_of(table: Any) -> list[str]:
    """Each with the types, since a rewrite must keep those too."""
    return sorted(f"{row} {table.schema.types}" for row in table.to_pylist())


def run_job(folder: Path, work: Path, schemas: dict[str, str], logs: Path | None) -> dict[str, Any]:
    """Returns the rows of each output."""
    out = Path(tempfile.mkdtemp(dir=work, prefix="out"))
    os.environ.update(LAKE=str(work / "lake"), OUT=str(out))
    spark = start(folder.name, work, logs)
    spark.sql("CREATE DATABASE shop")
    spark.sql(f"CREATE DATABASE out LOCATION '{out}'")
    for name, schema in schemas.items():
        folders = "PARTITIONED BY (event_date)" if name == "events" else ""
        place = f"LOCATION '{work}/lake/{name}'"
        spark.sql(f"CREATE TABLE shop.{name} ({schema}) USING parquet {folders} {place}")
    spark.sql("ALTER TABLE shop.events RECOVER PARTITIONS")
    sys.path.insert(0, str(folder))
    for path in sorted(folder.rglob("*.*")):
        if path.name == "job.py":
            runpy.run_path(str(path), run_name="__main__")
            cells = re.findall(r"^# MAGIC(.*)", path.read_text(), re.M)
            run_sql(spark, "\n".join(cells).replace("%sql", ";"))
        elif path.suffix == ".scala":
            run_scala(spark, path, out)
        elif path.suffix == ".sql" and path.parent.name == "models":
            run_model(spark, path)
        elif path.suffix == ".sql":
            run_sql(spark, path.read_text())
    for path in folder.glob("*.py"):
        sys.modules.pop(path.stem, None)
    spark.stop()
    return {path.name: rows_of(parquet.read_table(path)) for path in out.iterdir()}


def record(job: str, work: Path, schemas: dict[str, str]) -> dict[str, Any]:
    logs = Path(tempfile.mkdtemp(dir=work))
    rows = run_job(code_of(job), work, schemas, logs)
    names = {
        str(work): "/data",
        str(HERE): "/opt/jobs",
        str(Path(pyspark.__file__).parent): "/opt/spark",
    }
    publish(next(logs.glob("local-*")), HERE / "logs" / f"{job}.zstd", names)
    return rows


def check(job: str, work: Path, schemas: dict[str, str], before: dict[str, Any]) -> None:
    copy = Path(shutil.copytree(code_of(job), work / job))
    log = HERE / "logs" / f"{job}.zstd"
    command = [os.environ["AFTERGLOW"], "fix", str(log), "--source", str(copy), "--conditional"]
    listed = [command[0], "diagnose", str(log), "--all", "--format", "json"]
    rules = ["--rules", str(rules_of(job)), "--config", str(HERE / "afterglow.toml")]
    ids = re.findall(r'"id": "(\w{12})"', subprocess.check_output(listed + rules, text=True))
    chosen = [f"--apply={id}" for id in ids]
    diff = subprocess.check_output(command + rules + chosen, stderr=subprocess.DEVNULL)
    subprocess.run(["git", "apply", "--allow-empty"], input=diff, cwd=copy, check=True)
    after = run_job(copy, work, schemas, None)
    if wrong := [name for name, rows in before.items() if not rows or rows != after.get(name)]:
        sys.exit(f"{job}: the rows differ, or there are none, in {', '.join(wrong)}")
    (HERE / "diffs" / f"{job}.diff").write_bytes(diff)
    changed = len(re.findall(rb"^\+(?!\+\+)", diff, re.M))
    print(f"{job}: {changed} new lines, and the same rows in {len(before)} outputs", flush=True)


def main() -> None:
    sys.dont_write_bytecode = True
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        schemas = make_tables(work)
        for job in sys.argv[1:] or [*sorted(os.listdir(HERE / "jobs")), "rewrites"]:
            check(job, work, schemas, record(job, work, schemas))


if __name__ == "__main__":
    main()
