"""Makes a fix's condition true by dropping the rows that break it, and no others.

So a condition that leaves something out lets a breaking row through, and the fix fails.
"""

import re
from collections.abc import Callable

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame

from oracle.case import TABLE_NAME, Case
from oracle.session import Session
from oracle.tables import FIRST_WILD_ID

ANSI = "spark.sql.ansi.enabled"
ISO_START = r"RLIKE '^\\d{4}-\\d\\d-\\d\\d'"
VALID_TIME = r"RLIKE '^\\d{4}-\\d\\d-\\d\\d([ T][0-9:.]+)?$' AND TRY_CAST({0} AS date) IS NOT NULL"

# A sentence, and what it asks of each row; {0} and {1} are its groups.
ROW_TESTS = {
    r"Every (.+) is NULL or a valid date or time that starts as yyyy-MM-dd, with no time zone": (
        "{0} IS NULL OR {0} " + VALID_TIME
    ),
    r"If (.+) is text, it starts as yyyy-MM-dd": "{0} IS NULL OR {0} " + ISO_START,
    r"(.+) is text that spells each number in one way: .*": (
        "TRY_CAST({0} AS double) IS NULL OR {0} RLIKE '^(0|-?[1-9][0-9]*)$'"
    ),
    r"In every row, (\w+) is the date of (\w+) in the session's time zone, .*": (
        "{0} <=> to_date({1})"
    ),
    r"In every row, year.* month hold that part of (\w+) as a number, .*": (
        "year <=> year({0}) AND month <=> month({0})"
    ),
    r"as_day\((\w+)\) gives the (?:same )?date .*": "as_day({0}) <=> string(to_date({0}))",
    r"In every row, (\w+) has the value and type of (\w+)": "{0} <=> {1}",
    r"The values in (.+) - (.+) are finite, and under 1e15 times .*": (
        "coalesce(abs({0}) < 1e14, true); coalesce(abs({1}) < 1e14, true)"
    ),
}
# These hold by the way in which the oracle writes its queries and places a fix.
ALWAYS_MET = (
    r"The query takes each total from .*",
    r"Nothing else uses this cache: .*",
    r"The copy is made again whenever .*",
    r"If your read has a schema, the new read gets the same one: .*",
    r"The files have no malformed line, .*",
    r".* gives the same rows each time that it is computed",
    r".* is a whole number, a text or a date",
    r"Any part of the join's condition that tests .* alone is applied to .* first: .*",
    r"An average of decimals may be rounded the other way in its last digit",
    r"No result depends on which .*",
    r"No step selects the table's columns by position: .*",
    r"Both sides of the join are \w+, and any filter on one side alone .*",
    r"If the query adds columns to the join's left side, .*",
)


class Data:
    """The tables in memory, for one case."""

    def __init__(self, session: Session, case: Case) -> None:
        self.session, self.case = session, case
        self.tables = {name: session.memory[name] for name in TABLE_NAME.findall(self._text())}
        if case.empty in self.tables:
            self.tables[case.empty] = self.tables[case.empty].where("false")

    def _text(self) -> str:
        return " ".join([self.case.query, *self.case.parts.values()])

    def views(self) -> dict[str, DataFrame]:
        # One partition needs no shuffle.
        whole = self.session.memory
        return {
            name: self.session.unsplit[name] if rows is whole[name] else rows.coalesce(1)
            for name, rows in self.tables.items()
        }

    def drop_wild_rows(self) -> None:
        for name, rows in self.tables.items():
            self.tables[name] = rows.where(f"{self.session.columns[name][0]} < {FIRST_WILD_ID}")

    def meet(self, condition: str) -> bool:
        """False if the query itself breaks the condition, whatever the data."""
        for sentence in filter(None, re.split(r"\.(?: |$)", condition)):
            self.session.set(self.case.settings | {ANSI: "false"})
            if not self._meet(sentence):
                return False
        return True

    def _meet(self, sentence: str) -> bool:
        query = self.case.sql()
        if sentence.startswith("The query uses plain arithmetic"):
            return not re.search(r"try_(add|divide|sum)", query)
        if sentence.startswith("No value in the IN list holds a comma"):
            return not re.search(r"'\w,\w'", query)
        if sentence.endswith("the earlier one is meant"):
            return not ("06:30:00Z" in query and "America/New_York" in self.case.settings.values())
        if sentence.startswith("A sum of decimals may get a type with more digits"):
            return False
        if sentence.startswith("No later step names another column"):
            return "lower(s)" not in self.case.parts[self.case.asks[0].split()[1]]
        if sentence.startswith(("In ANSI mode, no sum of", "In ANSI mode, no column")):
            if self.case.ansi:
                self.drop_wild_rows()
            return True
        if any(re.fullmatch(pattern, sentence) for pattern in ALWAYS_MET):
            return True
        for pattern, tests in ROW_TESTS.items():
            if found := re.fullmatch(pattern, sentence):
                for test in tests.split("; "):
                    self._keep(test.replace("{0}", found[1]).replace("{1}", found.groups()[-1]))
                return True
        steps: dict[str, Callable[[str], None]] = {
            r"In ANSI mode, (.+) raises no error on any row: .*": (
                self._drop_errors if self.case.ansi else lambda _: None
            ),
            r"(.+) never overflows": self._drop_errors,
            r"None of (.+) is ever NULL: .*": self._drop_nulls,
            r"No two rows of .+ have the same (.+); .*": self._drop_repeats,
            r"Every (.+) that should match is stored exactly as listed, .*": self._drop_variants,
        }
        for pattern, step in steps.items():
            if found := re.fullmatch(pattern, sentence):
                step(found[1])
                return True
        raise ValueError(f"the oracle cannot make this true: {sentence}")

    def _with(self, expression: str) -> list[str]:
        """The tables that have all the columns of an expression."""
        words = set(re.findall(r"(?<=`)[\w ]+(?=`)|\w+", re.sub(r"'[^']*'", "", expression)))
        columns = self.session.columns
        used = words & set().union(*(columns[name] for name in self.tables))
        return [name for name in self.tables if used <= set(columns[name])]

    def _keep_ids(self, name: str, ids: set[int]) -> None:
        rows = self.tables[name]
        self.tables[name] = rows.where(f"{rows.columns[0]} IN ({', '.join(map(str, [-1, *ids]))})")

    def _ids(self, rows: DataFrame) -> set[int]:
        return {row[0] for row in rows.select(rows.columns[0]).collect()}

    def _keep(self, test: str) -> None:
        for name in self._with(test):
            self._keep_ids(name, self._ids(self.tables[name].where(test)))

    def _drop_nulls(self, expressions: str) -> None:
        for expression in re.split(r", (?![^(]*\))", re.sub(r"\b[lr]\.", "", expressions)):
            self._keep(f"{expression} IS NOT NULL")

    def _drop_repeats(self, keys: str) -> None:
        rows = self.tables["bands"].distinct().selectExpr("bid", f"struct({keys})").collect()
        self._keep_ids("bands", set({key: bid for bid, key in sorted(rows)}.values()))
        self.tables["bands"] = self.tables["bands"].distinct()

    def _drop_variants(self, column: str) -> None:
        test = self.case.query.rpartition(" AND ")[2]
        listed = ", ".join(re.findall(r"'[^']*'", test))
        self._keep(f"({test}) IS NOT TRUE OR {column} IN ({listed})")

    def _drop_errors(self, expression: str) -> None:
        """Of two tables, drops the rows of the first that fail with a tame row of `bands`."""
        expression = re.sub(r"\b[lr]\.", "", expression)
        alone = self._with(expression)
        self.session.set({ANSI: "true"})
        tame_bands = self.session.memory["bands"].where(f"bid < {FIRST_WILD_ID}")
        if not alone:
            self.tables["bands"] = self.tables["bands"].where(f"bid < {FIRST_WILD_ID}")
        for name in alone or [name for name in self.tables if name != "bands"]:
            known = self.session.sound_rows
            if (name, expression) not in known:
                rows = self.session.memory[name]
                ids = sorted(self._ids(rows))
                if not alone:
                    rows = rows.coalesce(1).crossJoin(tame_bands.coalesce(1))
                groups = [ids[:-3], *([one] for one in ids[-3:])]
                known[name, expression] = {
                    one for group in groups for one in _sound_ids(rows, group, expression)
                }
            self._keep_ids(name, known[name, expression])


def _sound_ids(rows: DataFrame, ids: list[int], expression: str) -> list[int]:
    try:
        chosen = rows.where(f"{rows.columns[0]} IN ({', '.join(map(str, ids))})")
        chosen.selectExpr(expression).collect()
        return ids
    except AnalysisException:
        raise
    except Exception:
        halves = (ids[: len(ids) // 2], ids[len(ids) // 2 :]) if len(ids) > 1 else ()
        return [one for half in halves for one in _sound_ids(rows, half, expression)]
