"""The query, tables and rules commands."""

import csv
import io

from harness import check_schema, query, run, run_json
from lab_cases import log
from log_editor import Log

SKEWED = log("skew-join-hot-user")


def test_every_table_can_be_read_whole_and_has_its_documented_columns():
    document = run_json("tables")
    check_schema(document, "tables")
    tables = {table["name"]: table["columns"] for table in document["tables"]}
    contract = "application conf executors jobs stages tasks executions operators scans joins"
    assert {*contract.split(), "exchanges"} <= set(tables)
    assert all(column["doc"] for columns in tables.values() for column in columns)
    counts = {name: "+".join(f'count("{c["name"]}")' for c in tables[name]) for name in tables}
    sums = (f"(SELECT {count} FROM {name}) AS {name}" for name, count in counts.items())
    (cells,) = query(SKEWED, "SELECT " + ", ".join(sums))
    assert cells["tasks"] > cells["stages"] > cells["application"] > 0


def test_tasks_add_up_to_their_stages():
    rows = query(
        SKEWED,
        "SELECT s.executor_run_time AS whole, sum(t.executor_run_time) AS parts "
        "FROM stages s JOIN tasks t USING (stage_id, attempt_id) GROUP BY stage_id",
    )
    check_schema(rows, "query")
    assert rows and all(row["whole"] == row["parts"] for row in rows)


def test_a_mistyped_column_gets_a_suggestion():
    assert "stage_id" in run("query", SKEWED, "SELECT stag_id FROM stages", status=2).stderr


def test_csv_holds_no_formula(tmp_path):
    path = Log("skew-join-hot-user").set_name('=HYPERLINK("x"),y').save(tmp_path)
    text = run("query", path, "SELECT name, -1 AS n FROM application", "--format", "csv").stdout
    (row,) = csv.DictReader(io.StringIO(text))
    assert row == {"name": '\'=HYPERLINK("x"),y', "n": "-1"}


def test_rules_are_listed_and_explained():
    document = run_json("rules")
    check_schema(document, "rules")
    assert all(rule["explanation"] for rule in document["rules"])
    assert "min_ratio" in run("rules", "skew.join").stdout
    assert "skew.join" in run("rules", "skew.jion", status=2).stderr


def test_a_relation_that_is_no_side_of_a_join_gets_a_neutral_variable():
    sql = "SELECT styled('the join of a and b', 'var') AS a, styled('the right side', 'var') AS b"
    assert query(log("skew-join-hot-user"), sql) == [{"a": "df", "b": "right"}]
