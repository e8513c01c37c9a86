"""What queries are called."""

import gzip
import re

import pytest
from harness import CASES, TESTDATA, needs_cases, query, run, run_json
from log_editor import Log

WORKING = "SELECT label, query_fingerprint FROM executions WHERE job_ids IS NOT NULL"


def described(description, tmp_path, details=""):
    edited = Log("skew-join-hot-user")
    for event in edited.all("SQLExecutionStart"):
        event.update(description=description, details=details)
    return query(edited.save(tmp_path), WORKING)[-1]


@pytest.mark.parametrize(
    ("description", "label"),
    [
        ('/* {"app": "dbt", "node_id": "model.shop.funnel"} */ select 1 from t', "model funnel"),
        ('select 1 from t /* {"node_id": "test.shop.unique_id.5fe1"} */', "test unique_id"),
        ("-- query_tag: daily revenue\nSELECT 1 FROM t", "daily revenue"),
        ("SELECT 1 FROM t /*dag_id='etl',task_id='load'*/", "task load"),
        ("-- the table_name: x\nSELECT name\nFROM t", "SELECT name FROM t"),
        ("SELECT 'name: x' FROM t", "SELECT 'name: x' FROM t"),
        ("count at <ipython-input-3-9f2c>:2", "count at cell 3:2"),
        ("count at <command-417>:12", "count at cell 417:12"),
        ("import orders from the shop", "import orders from the shop"),
        ("clicks\nid = 23b\nrunId = 2d8\nbatch = 4", "clicks"),
        ("\nid = 23b\nrunId = 2d8\nbatch = 4", "stream from clicks and users"),
        ("Load at 10:30", "Load at 10:30"),
    ],
)
def test_a_description_gives_the_owners_name(description, label, tmp_path):
    assert described(description, tmp_path)["label"] == label


@pytest.mark.parametrize(
    "cell", ["import tempfile\nfile = tempfile.Named...", "\ntry:\n  def ____databricks_percent..."]
)
def test_the_start_of_a_cell_is_no_name(cell, tmp_path):
    assert described(cell, tmp_path)["label"] == described("", tmp_path)["label"]
    assert described(cell, tmp_path)["label"].startswith("query on ")


@pytest.mark.parametrize("name", ["shop-3.5-before.gz", "clinic-4.1-before.gz"])
def test_different_queries_never_share_a_label(name, tmp_path):
    text = gzip.decompress((TESTDATA / "gate" / name).read_bytes()).decode()
    site = '"description":"sql at NativeMethodAccessorImpl.java:0","details"'
    (tmp_path / "log").write_text(re.sub(r'"description":"[^"]*","details"', site, text))
    pairs = {tuple(row.values()) for row in query(tmp_path / "log", WORKING)}
    assert len(pairs) > 3
    assert len({label for label, _ in pairs}) == len(pairs)


@needs_cases
def test_models_go_by_the_tables_that_they_write():
    shown = run("diagnose", CASES / "jobs/sql_v0.zstd").stdout
    assert "SQL statement on core.web_events" not in shown
    assert "funnel_daily" in shown.split("WHERE THE TIME WENT")[1].split("\n\n")[0]


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("s3://lake/crm/gz", "crm/gz"),
        ("file:/d/orders/csv/2026/03/day=5", "orders/csv/2026/03"),
        ("file:/d/orders/v2", "orders/v2"),
        ("file:/d/csv/orders", "orders"),
        ("file:/csv", "csv"),
    ],
)
def test_a_folder_that_only_tells_the_format_or_the_date_is_named_with_its_parent(
    path, name, tmp_path
):
    plan = tmp_path / "plan.txt"
    plan.write_text(
        "== Physical Plan ==\nFileScan csv [id#1] Batched: false, DataFilters: [], Format: CSV, "
        f"Location: InMemoryFileIndex(1 paths)[{path}], PartitionFilters: [], PushedFilters: [], "
        "ReadSchema: struct<id:int>\n"
    )
    assert query(plan, "SELECT name FROM scans") == [{"name": name}]


def time_labels(job):
    parts = run_json("diagnose", TESTDATA / f"unplanted/logs/{job}.zstd")["time"]
    return [part["label"] for part in parts]


def test_analyze_table_goes_by_its_name():
    assert "ANALYZE TABLE (2 times): shuffle write" in time_labels("hotel_occupancy")


def test_a_label_says_that_the_things_left_out_are_tables_and_is_not_cut():
    whole = "count of pings and 2 other tables: join of pings and vehicles with zones"
    assert any(label.startswith(whole) for label in time_labels("fleet_trips"))


def test_a_long_list_of_keys_is_cut_between_keys(tmp_path):
    edited = Log("skew-join-hot-user").replace_text("country#", "country_" + "x" * 20 + "#")
    edited.replace_text("(keys=[", "(keys=[" + "first_" * 4 + "#901, second_of_the_keys#902, ")
    labels = [row["label"] for row in query(edited.save(tmp_path), "SELECT label FROM stages")]
    assert "aggregate by first_first_first_first_ and 2 other keys" in labels
