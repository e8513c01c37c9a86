"""Runs `afterglow report` on a Spark cluster, over the logs on any Hadoop file system.

spark-submit spark_fleet.py hdfs:///spark-logs --output report
"""

from __future__ import annotations

import argparse
import json
import math
import os
import re
import secrets
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from pyspark import RDD, SparkFiles, StorageLevel
from pyspark.sql import Row, SparkSession
from pyspark.sql.functions import col, lit, regexp_replace

KIT = "afterglow-kit"
KEY_VARIABLE = "AFTERGLOW_REDACT_KEY"
# Spark hands a file to Python as one array.
LARGEST_FILE = 2_000_000_000
TASK_BYTES = 1 << 30
TASK_FILES = 2000
# The parts of a rolling or Databricks log must meet in one task.
PART_NAME = r"/((events|appstatus)_[^/]*|eventlog([-.][^/]*)?)$"
CLUTTER = re.compile(r"/\.|/_SUCCESS$|_\$folder\$$")
# The C library must be the executor's own.
SYSTEM_LIBRARY = re.compile(r"lib(c|m|dl|rt|pthread|resolv)\.so")


def pack_kit(options: argparse.Namespace, archive: Path) -> None:
    """The program, the libraries that it loads, and the settings and rules."""
    linked = subprocess.run(["ldd", options.afterglow], capture_output=True, text=True).stdout
    with tarfile.open(archive, "w", dereference=True) as kit:
        kit.add(options.afterglow, "afterglow")
        for name, path in re.findall(r"^\s*([^/\s]+) => (/.*) \(0x", linked, re.MULTILINE):
            if not SYSTEM_LIBRARY.match(name):
                kit.add(path, f"lib/{name}")
        if options.config:
            kit.add(options.config, "afterglow.toml")
        for number, folder in enumerate(options.rules):
            kit.add(folder, f"rules-{number}")


def redaction_key(program: str) -> str:
    """The driver's key, with which every executor must redact for the stand-ins to agree."""
    if key := os.environ.get(KEY_VARIABLE):
        return key
    # The program makes the key file before it finds that there is nothing to read.
    subprocess.run([program, "diagnose", "-", "--redact"], input=b"", capture_output=True)
    folder = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    file = Path(folder, "afterglow/redact.key")
    return file.read_text().strip() if file.exists() else secrets.token_hex(16)


def list_files(spark: Any, location: str) -> tuple[str, list[tuple[str, int]]]:
    """The location in full, and each file under it with its size. Spark omits empty ones."""
    path = spark._jvm.org.apache.hadoop.fs.Path(location)
    system = path.getFileSystem(spark._jsc.hadoopConfiguration())
    if not system.exists(path):
        raise FileNotFoundError(f"{location}: there is no such file or folder")
    # The root of a bucket ends in a slash, which belongs to the names below it.
    root = system.makeQualified(path).toString().rstrip("/")
    files = []
    listing = system.listFiles(path, True)
    while listing.hasNext():
        status = listing.next()
        name = status.getPath().toString()
        if not CLUTTER.search(name[len(root) :]):
            files.append((name, status.getLen()))
    return root, files


def unfetched(source: str, size: int) -> str:
    """The summary of a file that was listed and did not arrive."""
    problem = "Spark did not read it: it is gone or unreadable, or its name starts with '_'"
    if size > LARGEST_FILE:
        problem = "it is over Spark's limit of 2 GB for one file; run afterglow report on it"
    record = {"record": "unreadable", "source": source, "redacted": False, "problem": problem}
    return json.dumps({"schema_version": 1, **record})


def summarise(
    root: str, origin: str, flags: list[str], key: str, files: Iterable[Row]
) -> Iterator[str]:
    """On an executor: the summaries of some files. Each comes as listed, and again with content."""
    kit = Path(SparkFiles.get(KIT)).resolve()
    # Spark unpacks an archive without its modes.
    (kit / "afterglow").chmod(0o755)
    with tempfile.TemporaryDirectory(dir=".") as scratch:
        logs, report = Path(scratch, "logs").resolve(), Path(scratch, "report").resolve()
        listed: dict[str, int] = {}
        fetched = set()
        for file in files:
            name = file.path[len(root) :]
            copy = Path(f"{logs}{name}").resolve()
            # The keys of an object store can hold "..".
            if (file.content is None and file.length > 0) or not copy.is_relative_to(logs):
                listed[name] = file.length
                continue
            copy.parent.mkdir(parents=True, exist_ok=True)
            with copy.open("ab") as target:
                target.write(file.content or b"")
            fetched.add(name)
        for name in listed.keys() - fetched:
            yield unfetched(origin.rstrip("/") + name, listed[name])
        if not fetched:
            return
        command = [f"{kit}/afterglow", "report", str(logs), f"--origin={origin}", *flags]
        done = subprocess.run(
            [*command, "--no-pages", "--threads=1", f"--output={report}"],
            cwd=kit,
            env=os.environ | {"LD_LIBRARY_PATH": str(kit / "lib"), KEY_VARIABLE: key},
            capture_output=True,
            text=True,
            errors="replace",
        )
        # It is written whole or not at all, and also when no run could be read.
        if (report / "summary.jsonl").exists():
            with (report / "summary.jsonl").open(encoding="utf-8") as lines:
                yield from (line.rstrip("\n") for line in lines)
        elif "there is no event log" not in done.stderr:
            raise RuntimeError(f"afterglow ended with status {done.returncode}: {done.stderr}")


def summaries_of(spark: SparkSession, location: str, flags: list[str], key: str) -> RDD[str]:
    root, files = list_files(spark, location)
    listed = spark.createDataFrame(files, "path string, length long")
    contents = (
        spark.read.format("binaryFile")
        .options(recursiveFileLookup=True, ignoreMissingFiles=True, ignoreCorruptFiles=True)
        .load(re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", root) + "/")
        .where(col("length") <= LARGEST_FILE)
        .select("path", "length", "content")
    )
    work = max(sum(size for _, size in files) / TASK_BYTES, len(files) / TASK_FILES)
    tasks = max(math.ceil(work), spark.sparkContext.defaultParallelism)
    return (
        contents.union(listed.withColumn("content", lit(None).cast("binary")))
        .repartition(tasks, regexp_replace("path", PART_NAME, ""))
        .rdd.mapPartitions(partial(summarise, root, location, flags, key))
    )


def gather(spark: SparkSession, options: argparse.Namespace, scratch: Path) -> Path:
    """Writes the summaries of all logs to one file on the driver."""
    pack_kit(options, scratch / "kit.tar")
    spark.sparkContext.addArchive(f"{(scratch / 'kit.tar').as_uri()}#{KIT}")
    flags = [f"--rules=rules-{number}" for number in range(len(options.rules))]
    flags += ["--redact"] if options.redact else []
    key = redaction_key(options.afterglow) if options.redact else ""
    parts = [summaries_of(spark, location, flags, key) for location in options.paths]
    lines = spark.sparkContext.union(parts).persist(StorageLevel.DISK_ONLY)
    # Counting runs all tasks at once; the iterator alone would run them one by one.
    if lines.count() == 0:
        raise FileNotFoundError(f"{', '.join(options.paths)}: there is no event log")
    merged = scratch / "summaries.jsonl"
    with merged.open("w", encoding="utf-8") as target:
        target.writelines(line + "\n" for line in lines.toLocalIterator(prefetchPartitions=True))
    return merged


def own_program() -> str:
    """The wheel's command is only a script that starts the program beside this file."""
    packaged = Path(__file__).parent / "native/bin/afterglow"
    return str(packaged) if packaged.exists() else "afterglow"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0], allow_abbrev=False)
    add = parser.add_argument
    add("paths", nargs="+", metavar="PATH", help="a folder of logs: hdfs://, s3a://, gs://...")
    add("--output", required=True, metavar="DIR", help="the report's folder, on the driver")
    add(
        "--afterglow",
        default=own_program(),
        metavar="FILE",
        help="the program to send to the executors",
    )
    add("--config", metavar="FILE", help="the config file (default: afterglow.toml, if present)")
    add("--rules", action="append", default=[], metavar="DIR", help="a folder of your own rules")
    add("--redact", action="store_true", help="replace users, hosts, paths and literals")
    add("--since", metavar="DATE", help="only runs that started on this day (UTC) or later")
    add("--until", metavar="DATE", help="only runs that started on this day or earlier")
    add("--name", action="append", default=[], metavar="PATTERN", help="only runs with this name")
    options = parser.parse_args()
    options.afterglow = shutil.which(options.afterglow)
    if options.afterglow is None:
        parser.error("the afterglow program was not found; give its path with --afterglow")
    if options.config is None and Path("afterglow.toml").exists():
        options.config = "afterglow.toml"
    return options


def main() -> int:
    options = parse_options()
    settings = [f"--rules={folder}" for folder in options.rules]
    settings += [f"--config={options.config}"] if options.config else []
    # A mistake in them is told before the cluster starts.
    if subprocess.call([options.afterglow, "rules", *settings], stdout=subprocess.DEVNULL) != 0:
        return 2
    flags = [f"--name={pattern}" for pattern in options.name]
    flags += [f"--{flag}={day}" for flag in ("since", "until") if (day := vars(options)[flag])]
    flags += ["--redact"] if options.redact else []
    with tempfile.TemporaryDirectory() as scratch:
        try:
            with SparkSession.builder.appName("afterglow report").getOrCreate() as spark:
                merged = gather(spark, options, Path(scratch))
        except FileNotFoundError as error:
            print(f"afterglow: {error}", file=sys.stderr)
            return 2
        command = [options.afterglow, "report", str(merged), f"--output={options.output}"]
        return subprocess.call([*command, *settings, *flags])


if __name__ == "__main__":
    sys.exit(main())
