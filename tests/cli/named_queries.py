"""A log whose queries are known by their descriptions."""

from functools import cached_property

from harness import query, run_json


class NamedQueries:
    def __init__(self, log):
        self._log = log

    @cached_property
    def _ids(self):
        rows = query(self._log, "SELECT description, sql_id FROM executions")
        return {row["description"]: row["sql_id"] for row in rows}

    @cached_property
    def _findings(self):
        return run_json("diagnose", self._log, "--all", "--language", "sql")["findings"]

    def rows_of(self, table, name):
        return query(self._log, f"SELECT * FROM {table} WHERE sql_id = {self._ids[name]}")

    def found(self, name):
        return {each["rule"]: each for each in self._findings if each["sql_id"] == self._ids[name]}
