"""The rules that rewrite joins and aggregates, and their prices."""

import re
from functools import cache

import pytest
from harness import CASES, TESTDATA, findings, needs_cases, query, run, run_json
from log_editor import Log

LOG = TESTDATA / "rewrites/log.zstd"
HASH_LIMIT = "spark.sql.adaptive.maxShuffledHashJoinLocalMapThreshold"


@cache
def sql_ids():
    rows = query(LOG, "SELECT description, sql_id FROM executions")
    return {row["description"]: row["sql_id"] for row in rows}


def rows_of(table, name):
    return query(LOG, f"SELECT * FROM {table} WHERE sql_id = {sql_ids()[name]}")


@cache
def diagnosis():
    return run_json("diagnose", LOG, "--all", "--language", "sql")["findings"]


def found(name):
    return {each["rule"]: each for each in diagnosis() if each["sql_id"] == sql_ids()[name]}


def test_a_table_is_filtered_before_it_is_shuffled():
    (row,) = rows_of("late_filters", "late filter")
    assert (row["columns"], row["measured"], row["shuffled"]) == ("day", 1, 1)
    assert row["kept_share"] == pytest.approx(0.02, abs=0.002)
    fix = found("late filter")["plan.late-filter"]["fixes"][0]
    assert fix["safety"] == "safe"
    assert "LEFT SEMI JOIN wanted_keys k ON CAST(day AS bigint) = _key1" in fix["code"]


def test_the_printed_setting_makes_spark_filter_at_run_time():
    ((key, value),) = found("late filter")["plan.late-filter"]["fixes"][1]["conf"].items()
    sql_id = sql_ids()["runtime filter"]
    assert query(LOG, f"SELECT setting({sql_id}, '{key}') AS value") == [{"value": value}]
    assert any("might_contain" in row["text"] for row in rows_of("operators", "runtime filter"))
    assert rows_of("late_filters", "runtime filter") == []


@pytest.mark.parametrize("name", ["early filter", "wanted groups", "weak filter", "outer join"])
def test_no_filter_is_asked_for_that_is_there_or_would_drop_little(name):
    assert [row for row in rows_of("late_filters", name) if row["columns"] != "id"] == []


def test_a_self_join_becomes_a_group_unless_its_pairs_are_counted():
    assert "min(store) AS _least" in found("self-join")["plan.self-join"]["fixes"][0]["code"]
    assert "plan.exploding-join" not in found("self-join")
    assert "plan.self-join" not in found("counted pairs")


def test_a_join_to_the_next_numbered_row_is_a_window():
    assert "lag(" in found("neighbours")["plan.neighbour-join"]["fixes"][0]["code"]
    assert "plan.neighbour-join" not in found("self-join")


def test_totals_come_before_a_rollup_only_where_rows_share_keys():
    code = found("rollup")["plan.late-rollup"]["fixes"][0]["code"]
    assert "GROUP BY ROLLUP(store, key_2, key_3)" in code and "sum(_count2)" in code
    assert "plan.late-rollup" not in found("fine rollup")


def test_a_hash_join_gains_only_if_no_later_step_sorts():
    def cuts(name):
        rows = rows_of("rewrite_cuts", name)
        return [row["cut_share"] for row in rows if row["rewrite"] == "sorted_joins"]

    assert max(cuts("sorted join")) > 0 > max(cuts("sorted for a window"))


def test_a_hash_join_saves_little_where_the_join_multiplies_rows():
    """On real Spark, joins that gave 5 and 50 rows for each row read were no faster when hashed."""
    log = TESTDATA / "operators/spark-4.1.zstd"
    named = "SELECT sql_id FROM executions WHERE description = 'exploding join'"
    (join,) = query(log, f"SELECT sql_id FROM sorted_joins WHERE sql_id IN ({named})")
    assert join["sql_id"] not in [each["sql_id"] for each in findings(log, "plan.sort-merge-join")]


def test_one_broadcast_threshold_for_two_joins_is_one_finding():
    log = TESTDATA / "unplanted/logs/course_progress.zstd"
    (finding,) = findings(log, "broadcast.missed")
    assert "heartbeats" in finding["message"]
    assert any("also solves" in line and "quizzes" in line for line in finding["details"])
    assert " One fix would cut" in run_json("diagnose", log)["verdict"]


def test_a_hash_table_must_fit_in_memory(tmp_path):
    config = tmp_path / "afterglow.toml"
    alone = 'version = 1\n[rules."broadcast.*"]\nenabled = false\n'
    config.write_text(alone)
    fixes = findings(LOG, "plan.sort-merge-join", "--config", config)[0]["fixes"]
    assert [fix["conf"] for fix in fixes] == [{HASH_LIMIT: "64m"}, {}]
    assert 'returns.hint("shuffle_hash")' in fixes[1]["code"] or "SHUFFLE_HASH" in fixes[1]["code"]
    config.write_text(
        alone + '[rules."plan.sort-merge-join"]\nparams = { max_memory_share = 0.001 }'
    )
    assert findings(LOG, "plan.sort-merge-join", "--config", config) == []


def test_no_rewrite_saves_more_than_its_stage_took():
    assert query(LOG, "SELECT max(cut_share) <= 1 AS bounded FROM rewrite_cuts") == [{"bounded": 1}]


def saved_share(name, *args):
    document = run_json("diagnose", CASES / f"tpcds/{name}.zstd", *args)
    first = document["findings"][0]
    assert first["severity"] != "info"
    return first["rule"], first["saving"]["wall_ms"] / document["application"]["duration_ms"]


@needs_cases
@pytest.mark.parametrize(
    ("name", "rule", "measured"),
    [
        ("q25", "plan.late-filter", 0.73),
        ("q95", "plan.self-join", 0.71),
        ("q9", "plan.repeated-scan", 0.56),
    ],
)
def test_the_first_fix_is_priced_at_what_it_saved(name, rule, measured):
    assert saved_share(name) == (rule, pytest.approx(measured, rel=0.2))


@pytest.mark.parametrize(("condition", "warns"), [("", True), ("(price#9 < cost#2), ", False)])
def test_a_costly_condition_is_not_moved_to_fewer_tasks(condition, warns, tmp_path):
    log = Log("broadcast-after-the-shuffle")
    log.replace_text("Inner, BuildRight, false", f"Inner, BuildRight, {condition}false")
    for event in log.all("StageSubmitted", "StageCompleted"):
        if event["Stage Info"]["Stage ID"] == 2:
            event["Stage Info"]["Number of Tasks"] = 2
    config = tmp_path / "afterglow.toml"
    config.write_text('[rules."broadcast.late"]\nparams = { max_join_share = 0.2 }\n')
    found = run_json("diagnose", log.save(tmp_path), "--all", "--config", config)["findings"]
    assert any(finding["rule"] == "broadcast.late" for finding in found) == warns


def test_a_saving_leads_with_one_figure():
    shown = run("diagnose", TESTDATA / "logs/broadcast-filtered-dimension/problem.zstd").stdout
    assert re.search(r"saves [\d.]+ s \([\d.]+-[\d.]+ s\), modelled", shown)
    assert re.search(r"to about [\d.]+ s", " ".join(shown.split()))


def test_a_gain_whose_range_starts_near_nothing_is_unproven(tmp_path):
    (tmp_path / "guess.toml").write_text(
        'version = 1\ntitle = "A guess"\nexplanation = "None."\nkey = ["stage_id"]\n'
        'query = "SELECT stage_id FROM stages ORDER BY executor_run_time DESC LIMIT 1"\n'
        'message = "A guess"\n[[fix]]\nsummary = "Try it"\n'
        'effects = [{ kind = "scale_work", stage = "stage_id", cut_low = "0", cut_high = "0.9" }]\n'
    )
    shown = run("diagnose", LOG, "--all", "--rules", tmp_path).stdout
    assert re.search(r"custom.guess.* saves up to [\d.]+ m?s \(unproven\), assumed", shown)
