"""Filters through small tables, wide group keys, and subqueries that one query repeats."""

import pytest
from harness import TESTDATA
from named_queries import NamedQueries

STAR = NamedQueries(TESTDATA / "rewrites/star.zstd")
rows_of, found = STAR.rows_of, STAR.found


def test_a_filter_reaches_a_large_table_through_a_small_one():
    shares = {row["name"]: row["kept_share"] for row in rows_of("late_filters", "far filter")}
    assert shares["default.shops"] == pytest.approx(1 / 25, rel=0.05)
    assert shares["default.visits"] == pytest.approx(1 / 25, rel=0.05)
    code = found("far filter")["plan.late-filter"]["fixes"][0]["code"]
    # Each of the two statements defines the wanted regions.
    assert code.count("area = 'region3'") == 2


def test_the_few_groups_that_pass_a_having_are_broadcast():
    finding = found("few large groups")["broadcast.missed"]
    assert "the aggregate by visit of default.refunds" in finding["message"]


def test_totals_go_by_the_key_first_only_where_the_keys_are_wide():
    (row,) = rows_of("wide_groups", "wide keys")
    assert (row["wide_keys"], row["narrow_keys"], row["group_rows"]) == (5, "person", 20000)
    fix = found("wide keys")["plan.wide-group-keys"]["fixes"][0]
    assert fix["action"]["kind"] == "pre_aggregate" and "GROUP BY person" in fix["code"]
    assert rows_of("wide_groups", "narrow keys") == []


def test_a_subquery_is_repeated_only_if_spark_did_not_share_it():
    (row,) = rows_of("repeated_subqueries", "two tiers")
    assert (row["times"], row["filters_differ"]) == (2, 1)
    assert found("two tiers")["plan.repeated-subquery"]["fixes"][0]["effects"] == ["fewer_rows"]
    assert rows_of("repeated_subqueries", "same rows twice") == []
