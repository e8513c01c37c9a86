"""Totals that a window, a GROUP BY or sets take faster, beside queries that they would not help."""

import pytest
from harness import TESTDATA, query
from named_queries import NamedQueries

TOTALS = NamedQueries(TESTDATA / "rewrites/totals.zstd")
rows_of, found = TOTALS.rows_of, TOTALS.found


def first_fix(name, rule):
    return found(name)[rule]["fixes"][0]


def test_a_running_total_becomes_a_window_unless_it_needs_both_rows_of_a_pair():
    (row,) = rows_of("running_joins", "running total")
    assert (row["source_rows"], row["output_rows"]) == (24_000, 60 * 400 * 401 // 2)
    code = first_fix("running total", "plan.running-total")["code"]
    assert "OVER (PARTITION BY shop ORDER BY day)" in code
    assert rows_of("running_joins", "weighted pairs") == []


def test_a_self_join_is_known_where_spark_reuses_its_shuffle():
    marts = TESTDATA / "unplanted/logs/finance_marts.zstd"
    assert query(marts, "SELECT is_self_join FROM running_joins") == [{"is_self_join": 1}]


def test_a_join_to_a_calendar_gets_a_sketch():
    assert first_fix("calendar", "plan.running-total")["safety"] == "sketch"


def test_totals_of_whole_partitions_are_grouped_unless_another_window_needs_the_sort():
    assert first_fix("distinct totals", "plan.window-totals")["action"]["kind"] == "window_to_group"
    assert first_fix("shares", "plan.window-totals")["action"]["kind"] == "window_to_join"
    (row,) = rows_of("window_totals", "shares")
    assert row["group_rows"] == pytest.approx(300, rel=0.1)
    assert rows_of("window_totals", "totals and ranks") == []


def test_a_filter_passes_a_window_whose_key_has_another_name():
    assert first_fix("renamed key", "plan.late-filter")["safety"] == "safe"


def test_a_side_is_made_distinct_only_if_no_total_counts_its_repeats():
    assert first_fix("seen people", "plan.repeated-keys")["action"]["kind"] == "deduplicate"
    assert rows_of("repeated_keys", "counted visits") == []


def test_sets_count_only_few_groups_of_values_that_are_not_floating_point():
    assert first_fix("few values", "plan.count-distinct")["action"]["kind"] == "count_by_sets"
    assert first_fix("many groups", "plan.count-distinct")["safety"] == "sketch"
    assert rows_of("distinct_counts", "real values") == []
