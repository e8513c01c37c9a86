"""Makes Spark plan tiny test tables as if they had production's sizes.

Spark's estimate for a table of files is their size times spark.sql.sources.fileCompressionFactor,
which each relation reads from its own session. So each table gets a copy of the session with the
factor that gives it the wanted size. No file and no setting of the test's own session changes, but
for one optimizer rule that would put a catalog table's true size back.
"""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

from .commands import query
from .program import Error

UNITS = "bkmgtp"
FILE_RELATION = "org.apache.spark.sql.execution.datasources.HadoopFsRelation"
LOGICAL_RELATION = "org.apache.spark.sql.execution.datasources.LogicalRelation"
EXCLUDED_RULES = "spark.sql.optimizer.excludedRules"
RESIZING_RULE = "org.apache.spark.sql.execution.datasources.PruneFileSourcePartitions"


def _bytes_in(size: object, place: str) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?(?:([kmgtp])i?b?|b)?", str(size).lower())
    if not match:
        raise Error(f'{place}: {size!r} is not a size, such as "200g"')
    return int(float(match[1]) * 1024 ** UNITS.index(match[2] or "b"))


def read_sizes(path: Path) -> dict[str, int]:
    """From a JSON file such as {"sales": "200g"}, or else the largest reads of an event log."""
    if path.suffix != ".json":
        rows = query(path, "SELECT name, max(file_bytes) AS size FROM scans GROUP BY name")
        return {row["name"].lower(): row["size"] for row in rows if row["size"]}
    try:
        sizes = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise Error(f"{path}: {error}") from error
    if not isinstance(sizes, dict):
        raise Error(f'{path}: it must give the size of each table, such as {{"sales": "200g"}}')
    return {name.lower(): _bytes_in(size, f"{path}: {name}") for name, size in sizes.items()}


class TableSizes:
    """A table goes by its name without the database, or by the name of its folder."""

    def __init__(self, sizes: dict[str, int]) -> None:
        self._sizes = {name.rpartition(".")[2]: size for name, size in sizes.items()}

    def apply_to_catalog(self, session: Any) -> None:
        """For the tables that SQL text can name. Spark keeps each relation until it is written."""
        if not self._sizes or session is None:
            return
        catalog = session.sessionState().catalog()
        for database in _items(catalog.listDatabases()):
            for table in _items(catalog.listTables(database)):
                if table.table().lower() in self._sizes:
                    self.apply_to(session.table(table.quotedString()), table.table())

    def apply_to(self, frame: Any, name: str = "") -> None:
        """For the result of a read, which may also be no DataFrame."""
        if not self._sizes or not _class_of(frame).endswith(".Dataset"):
            return
        leaves = _items(frame.queryExecution().analyzed().collectLeaves())
        for leaf in leaves:
            if _class_of(leaf) != LOGICAL_RELATION or _class_of(leaf.relation()) != FILE_RELATION:
                continue
            names = [name if len(leaves) == 1 else "", *_names_of(leaf)]
            known = next((name.lower() for name in names if name.lower() in self._sizes), None)
            if known:
                _resize(leaf.relation(), self._sizes[known], frame.sparkSession())


def _items(sequence: Any) -> list[Any]:
    return [sequence.apply(index) for index in range(sequence.size())]


def _class_of(value: Any) -> str:
    return str(value.getClass().getName())


def _names_of(leaf: Any) -> list[str]:
    if leaf.catalogTable().isDefined():
        return [leaf.catalogTable().get().identifier().table()]
    folders = leaf.relation().location().rootPaths().head().toString().split("/")
    # The path may go on to a partition or a file.
    plain = [folder for folder in folders if "=" not in folder]
    return [plain[-1], plain[-1].partition(".")[0], *(plain[-2:-1] if "." in plain[-1] else [])]


def _resize(relation: Any, size: int, session: Any) -> None:
    if abs(relation.sizeInBytes() - size) <= size / 100 + 1:
        return
    if _class_of(relation.location()).endswith(".CatalogFileIndex"):
        rules = session.conf().get(EXCLUDED_RULES, "")
        if RESIZING_RULE not in rules:
            session.conf().set(EXCLUDED_RULES, f"{rules},{RESIZING_RULE}".lstrip(","))
    copy = session.cloneSession()
    factor = max(size, 1) / max(relation.location().sizeInBytes(), 1)
    copy.conf().set("spark.sql.sources.fileCompressionFactor", repr(factor))
    field = relation.getClass().getDeclaredField("sparkSession")
    field.setAccessible(True)
    field.set(relation, copy)
