"""Puts a fix into its query, as its owner would, and compares the rows before and after."""

import re
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame

from oracle.case import TABLE_NAME, Case
from oracle.conditions import Data
from oracle.languages import RESULT, Languages
from oracle.printed import Fix
from oracle.session import Session

# These delete something, so the rest of the query is the case's `without`.
DELETING = ("replace_filter", "remove_join", "remove_shuffle", "repartition")
PLANNING = {"spark.sql.adaptive.enabled": "true", "spark.sql.constraintPropagation.enabled": "true"}
# What is only run, and never shown to afterglow, takes the least planning and the fewest jobs.
RUNNING = dict.fromkeys(PLANNING, "false") | {"spark.sql.autoBroadcastJoinThreshold": "-1"}


@dataclass
class Result:
    types: list[str]
    rows: Counter[str]

    @staticmethod
    def of(query: DataFrame) -> "Result":
        def shown(value: object) -> str:
            # A sum of doubles depends on the order of its rows, in its last digits.
            return f"{value + 0.0:.12g}" if isinstance(value, float) else repr(value)

        rows = Counter(", ".join(map(shown, row)) for row in query.collect())
        return Result([kind for _, kind in query.dtypes], rows)

    def difference(self, after: "Result") -> str:
        if self.types != after.types:
            return f"the types {self.types} became {after.types}"
        lost, new = list(self.rows - after.rows), list(after.rows - self.rows)
        return f"rows lost: {lost[:3]}; new rows: {new[:3]}" if lost or new else ""


@dataclass
class Outcome:
    fix: Fix
    status: str
    """`passed`, `failed`, or why it was not run."""
    detail: str = ""
    rows: int = 0


class Trial:
    def __init__(self, session: Session, languages: Languages, case: Case) -> None:
        self.session, self.languages, self.case = session, languages, case

    def run(self, fixes: Sequence[Fix]) -> Iterator[Outcome]:
        """The fixes are one fix in several languages."""
        data = Data(self.session, self.case)
        try:
            met = data.meet(fixes[0].condition)
        except Exception as error:
            yield from (Outcome(fix, "failed", str(error)[:400]) for fix in fixes)
            return
        if not met:
            yield from (Outcome(fix, "the query breaks the condition") for fix in fixes)
            return
        before = self._before(data, fixes[0])
        if before is None:
            data.drop_wild_rows()
            before = self._before(data, fixes[0])
        for fix in fixes:
            if before is None:
                yield Outcome(fix, "the query itself raises an error")
                continue
            try:
                fault = before.difference(Result.of(self._fixed(fix)))
            except Exception as error:
                fault = f"{type(error).__name__}: {str(error)[:400]}"
            yield Outcome(fix, "failed" if fault else "passed", fault, before.rows.total())

    def pairs(self, fix: Fix) -> list[dict[str, str]]:
        """The plans of the whole query, on the files, before and after the fix."""
        self.session.show(self.session.files)
        self.session.set(self.case.settings | PLANNING)
        before = self.session.dump(self.session.query(self.case))
        try:
            after = self.session.dump(self._fixed(fix))
        except Exception:
            # Code that collects keys meets rows in the files that break its condition.
            return []
        return [{"action": fix.action["kind"], "before": before, "after": after}]

    def _before(self, data: Data, fix: Fix) -> Result | None:
        on_files = fix.action["kind"] == "copy_table"
        self.session.set(self.case.settings | RUNNING)
        self.session.show(self.session.files if on_files else data.views())
        try:
            return Result.of(self.session.query(self.case))
        except AnalysisException:
            raise
        except Exception:
            return None

    def _part_named(self, fix: Fix, name: str) -> str:
        """The part that an input stands for, by the code's own comment on it."""
        found = re.search(rf"\b{name} stands for .*?the (left|right|other) side", fix.comments)
        return "right" if found and found[1] != "left" else "left"

    def _input(self, fix: Fix, name: str, table: str) -> DataFrame:
        if table:
            return self.session.spark.table(self.case.sql(table.rpartition(".")[2]))
        part = self._part_named(fix, name)
        query = f"SELECT * FROM {{{part}}}"
        if f"tests {name} alone is applied" in fix.condition:
            alias = part[0]
            query = f"{query} {alias} WHERE {self.case.tests_of_side.get(alias, 'true')}"
        return self.session.spark.sql(self.case.sql(query))

    def _fixed(self, fix: Fix) -> DataFrame:
        spark, case, kind = self.session.spark, self.case, fix.action["kind"]
        if kind != "unpersist":
            spark.catalog.clearCache()
        self.session.set(fix.conf)
        template = case.without if kind in DELETING else ""
        if not fix.code:
            return spark.sql(case.sql(template))
        if kind == "copy_table":
            self._delete_copies()
        tables = {given["name"]: given["table"] for given in fix.action["inputs"]}
        inputs = {name: self._input(fix, name, table) for name, table in tables.items()}
        relations = self.languages.run(fix, inputs)
        if fix.action.get("replaces") is not None or kind == "merge_scans":
            self.session.show({"fixed": relations[RESULT]})
            rest = case.rest
            if (
                "does that to the result of this code" in fix.condition
                and "lower(s)" in case.parts["left"]
            ):
                rest = rest.replace(", s", ", lower(s)").replace(", m", ", m * 2")
            return spark.sql(case.sql(rest, fixed="fixed"))

        parts, template = dict(case.parts), template or case.query
        for name, table in tables.items():
            view = f"fixed_{name}"
            self.session.show({view: relations[name]})
            if not table:
                parts[self._part_named(fix, name)] = view
                continue

            def swapped(text: str, old: str = table.rpartition(".")[2], new: str = view) -> str:
                return TABLE_NAME.sub(lambda found: new if found[0] == old else found[0], text)

            template = swapped(template)
            parts = {part: swapped(text) for part, text in parts.items()}
        return spark.sql(case.sql(template, **parts))

    def _delete_copies(self) -> None:
        for table in set(TABLE_NAME.findall(self.case.query)):
            self.session.spark.sql(
                f"DROP TABLE IF EXISTS {'shop.' * self.case.catalog}{table}_copy"
            )
            shutil.rmtree(self.session.folder / f"{table}_copy", ignore_errors=True)
