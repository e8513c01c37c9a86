"""Runs a fix's printed text. Each runner gives the new value of each input, and `RESULT`."""

import re
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyspark
from pyspark.sql import DataFrame

from oracle.printed import Fix
from oracle.session import Session

RESULT = "the result"
Relations = dict[str, DataFrame]


def _is_for_rdd(fix: Fix) -> bool:
    return fix.ask.endswith(" rdd")


def _inputs(fix: Fix) -> list[str]:
    return [given["name"] for given in fix.action["inputs"]]


def _outputs(fix: Fix) -> dict[str, str]:
    """The variable that holds each relation at the end of PySpark or Scala code."""
    assigned = re.findall(r"^(?:val )?(\w+) = ", fix.code, re.MULTILINE)
    names = {name: name + "_fixed" * (name + "_fixed" in assigned) for name in _inputs(fix)}
    return names | {RESULT: (_inputs(fix) + assigned)[-1]}


class Languages:
    def __init__(self, session: Session, fixes: Sequence[Fix]) -> None:
        self.session = session
        methods = dict.fromkeys(self._method(fix) for fix in fixes if fix.language == "scala")
        self.numbers = {method: number for number, method in enumerate(methods)}
        self.errors: dict[int, str] = {}
        while methods and not self._compile():
            pass

    def run(self, fix: Fix, inputs: Relations) -> Relations:
        runner = {"pyspark": self._pyspark, "scala": self._scala, "sql": self._sql}[fix.language]
        return runner(fix, inputs)

    def _pyspark(self, fix: Fix, inputs: Relations) -> Relations:
        spark = self.session.spark
        scope: dict[str, Any] = {"spark": spark, **inputs}
        if _is_for_rdd(fix):
            scope["rdd"] = inputs["rdd"].rdd
        exec(fix.code, scope)
        if _is_for_rdd(fix):
            scope["rdd"] = spark.createDataFrame(scope["rdd"], inputs["rdd"].schema)
        return {name: scope[variable] for name, variable in _outputs(fix).items()}

    def _sql(self, fix: Fix, inputs: Relations) -> Relations:
        spark = self.session.spark
        names = {given["sql_name"]: given["name"] for given in fix.action["inputs"]}
        views = {view: inputs[name] for view, name in names.items() if "." not in view}
        self.session.show({view: rows for view, rows in views.items() if not self._is_table(view)})
        relations = dict(inputs)
        for statement in fix.code.split(";\n"):
            relations[RESULT] = spark.sql(statement)
            if found := re.search(
                r"^--.*se this query.* instead of ([\w.]+):$", statement, re.MULTILINE
            ):
                relations[names[found[1]]] = relations[RESULT]
            if found := re.search(r"^CACHE LAZY TABLE (\w+) AS", statement, re.MULTILINE):
                relations[RESULT] = spark.table(found[1])
                spark.catalog.dropTempView(found[1])
                relations[RESULT].cache()
        return relations

    def _is_table(self, view: str) -> bool:
        return view in self.session.files

    @staticmethod
    def _method(fix: Fix) -> str:
        lines = ["(spark: SparkSession, in: java.util.List[DataFrame]) = {"]
        rdd = _is_for_rdd(fix)
        lines += [f"val {name} = in.get({i}){'.rdd' * rdd}" for i, name in enumerate(_inputs(fix))]
        given = "spark.createDataFrame({}, in.get(0).schema)" if rdd else "{}"
        outputs = ", ".join(map(given.format, _outputs(fix).values()))
        return "\n".join([*lines, fix.code, f"java.util.Arrays.asList[DataFrame]({outputs})", "}"])

    def _compile(self) -> bool:
        """Compiles all methods at once. Those that fail are left out of the next attempt."""
        lines = ["import org.apache.spark.sql.{DataFrame, SparkSession}", "object Fixes {"]
        owners = [-1, -1]
        for method, number in self.numbers.items():
            if number not in self.errors:
                lines += f"def fix{number}{method}".split("\n")
                owners += [number] * (len(lines) - len(owners))
        source = self.session.folder / "Fixes.scala"
        source.write_text("\n".join([*lines, "}"]), encoding="utf-8")
        jars = Path(pyspark.__file__).parent / "jars"
        command = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", f"{jars}/*"]
        command += ["scala.tools.nsc.Main", "-usejavacp", "-nowarn", "-encoding", "UTF-8"]
        command += ["-d", str(self.session.folder / "classes"), str(source)]
        done = subprocess.run(command, capture_output=True, text=True)
        errors = re.findall(r"Fixes\.scala:(\d+): error: (.*)", done.stdout + done.stderr)
        if not errors:
            done.check_returncode()
        self.errors |= {owners[int(line) - 1]: message for line, message in errors}
        return not errors

    def _scala(self, fix: Fix, inputs: Relations) -> Relations:
        spark = self.session.spark
        number = self.numbers[self._method(fix)]
        if number in self.errors:
            raise SyntaxError(self.errors[number])
        given = [inputs[name]._jdf for name in _inputs(fix)]
        results = getattr(spark._jvm.Fixes, f"fix{number}")(spark._jsparkSession, given)
        return {name: DataFrame(results.get(i), spark) for i, name in enumerate(_outputs(fix))}
