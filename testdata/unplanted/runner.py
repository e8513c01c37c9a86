"""Runs a job's folder as a new Spark application, in one JVM that stays warm.

On two cores, a cold JVM spends most of a short run compiling, which no production job does. The
price is that a setting of the JVM itself, such as its heap, cannot be tried.
"""

import os
import runpy
import shutil
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

import pyarrow as pa
from afterglow import record_call_sites
from lab.scala import compile_main
from py4j.java_gateway import JavaMember
from pyspark import SparkConf, SparkContext
from pyspark.sql import SparkSession

from unplanted.rows import Digest, digest, digest_outputs

JDBC_DRIVER = "/usr/share/java/postgresql.jar"
SETTINGS = {
    "spark.master": "local[2]",
    "spark.driver.host": "localhost",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "ERROR",
    "spark.sql.session.timeZone": "UTC",
    "spark.eventLog.enabled": "true",
    "spark.eventLog.compress": "false",
    "spark.eventLog.rolling.enabled": "false",
}


@dataclass(frozen=True)
class Run:
    wall_ms: int
    log: Path
    rows: dict[str, Digest]


def read_settings(folder: Path) -> dict[str, str]:
    path = folder / "spark-defaults.conf"
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    pairs = (line.replace("=", " ", 1).split(None, 1) for line in lines if line[:6] == "spark.")
    return {key: value.strip() for key, value in pairs}


class Runner:
    """A folder holds `main.py`, `Main.scala` or `query.sql`, and maybe `spark-defaults.conf`."""

    def __init__(self, work: Path) -> None:
        self._work = work
        self._schemas: dict[Path, str] = {}
        work.mkdir(parents=True, exist_ok=True)
        os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
        start = {"spark.driver.memory": "4g", "spark.driver.extraClassPath": JDBC_DRIVER}
        SparkContext._ensure_initialized(conf=SparkConf().setAll(start.items()))
        self._jvm: Any = SparkContext._jvm

    def run(self, name: str, folder: Path, data: Path, call_sites: bool = False) -> Run:
        place = Path(tempfile.mkdtemp(dir=self._work, prefix=name.replace("-", "_") + "_"))
        out = place / "out"
        out.mkdir()
        settings = {
            **SETTINGS,
            "spark.app.name": name,
            "spark.eventLog.dir": str(place),
            "spark.sql.warehouse.dir": str(out / "_warehouse"),
            **read_settings(folder),
        }
        is_query = (folder / "query.sql").exists()
        if is_query:
            self._learn_schemas(data)
        source = folder / "Main.scala"
        scala = compile_main(source, place) if source.exists() else None
        for key, value in settings.items():
            self._jvm.System.setProperty(key, value)
        self._jvm.System.gc()
        try:
            # The patch takes the hook off again.
            with mock.patch.object(JavaMember, "__call__", JavaMember.__call__):
                if call_sites:
                    record_call_sites()
                wall_ms, result = self._timed(folder, data, out, scala)
        finally:
            self._stop()
            for key in settings:
                self._jvm.System.clearProperty(key)
        rows = {"result": digest(result)} if is_query else digest_outputs(out)
        shutil.rmtree(out)
        return Run(wall_ms, next(place.glob("local-*")), rows)

    def _timed(self, folder: Path, data: Path, out: Path, scala: Any) -> tuple[int, Any]:
        started = time.monotonic()
        result = None
        if scala:
            scala(data, out)
        elif (folder / "main.py").exists():
            self._run_python(folder, [str(data), str(out)])
        else:
            result = self._run_query(folder / "query.sql", data)
        return round((time.monotonic() - started) * 1000), result

    def _run_python(self, folder: Path, arguments: list[str]) -> None:
        sys.argv = [str(folder / "main.py"), *arguments]
        sys.path.insert(0, str(folder))
        try:
            runpy.run_path(sys.argv[0], run_name="__main__")
        finally:
            sys.path.remove(str(folder))
            for path in folder.glob("*.py"):
                sys.modules.pop(path.stem, None)

    def _learn_schemas(self, data: Path) -> None:
        """Once, so that a query's log has no jobs that read a schema, as with a metastore."""
        if new := [table for table in data.iterdir() if table not in self._schemas]:
            quiet = {**SETTINGS, "spark.app.name": "schemas", "spark.eventLog.enabled": "false"}
            spark = SparkSession.builder.config(map=quiet).getOrCreate()
            for table in new:
                self._schemas[table] = spark.read.parquet(str(table)).schema.toDDL()
            spark.stop()

    def _run_query(self, path: Path, data: Path) -> pa.Table:
        spark = SparkSession.builder.getOrCreate()
        text = path.read_text(encoding="utf-8")
        for table in sorted(data.iterdir()):
            if table.name in text.lower():
                columns = f"({self._schemas[table]}) USING parquet"
                spark.sql(f"CREATE TABLE {table.name} {columns} LOCATION '{table}'")
        rows = spark.sql(text).collect()
        return pa.table(
            {str(index): column for index, column in enumerate(zip(*rows, strict=True))}
        )

    def _stop(self) -> None:
        with suppress(AttributeError):
            SparkSession._instantiatedSession.stop()
        started_by_scala = self._jvm.org.apache.spark.sql.SparkSession.getDefaultSession()
        if started_by_scala.isDefined():
            started_by_scala.get().stop()
