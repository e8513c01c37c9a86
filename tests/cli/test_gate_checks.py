"""Expectations and limits, which need no baseline."""

import pytest
from gate_pairs import FOLDER, write_pair
from harness import TESTDATA, check_schema, run, run_json

NIGHT = FOLDER / "nightly/usual.gz"


def broken(*args, status):
    result = run_json("gate", *args, status=status)
    check_schema(result, "gate")
    return [(change["kind"], change["check"]) for change in result["changes"]]


@pytest.mark.parametrize(
    ("pair", "expected"),
    [
        ("partition-filter-dropped", "prunes=sales.day"),
        ("pushed-filter-in-function", "pushes=users.plan"),
        ("broadcast-hint-dropped", "broadcasts=users"),
        ("exchange-repartition", "max_shuffles=1"),
        ("scan-union-of-filters", "max_scans=1"),
        ("udf-second", "max_python_udfs=1"),
    ],
)
def test_an_expectation_holds_before_a_regression_and_not_after(tmp_path, pair, expected):
    before, after = write_pair(tmp_path, pair)
    assert broken(before, "--expect", expected, status=0) == []
    assert broken(after, "--expect", expected, status=1) == [
        ("expectation-failed", expected.partition("=")[0])
    ]
    assert "baseline" not in run("gate", after, "--expect", expected, status=1).stdout


def test_the_config_file_says_which_queries_an_expectation_is_about(tmp_path):
    write_pair(tmp_path / "plans", "partition-filter-dropped")
    for query, status in (("bef*", 0), ("*", 1), ("nothing", 3)):
        (tmp_path / "afterglow.toml").write_text(
            f'[[gate.expect]]\nquery = "{query}"\nprunes = "sales.day"'
        )
        run("gate", "plans", status=status, cwd=tmp_path)


def test_a_check_that_is_about_nothing_does_not_pass(tmp_path):
    before, _ = write_pair(tmp_path, "partition-filter-dropped")
    assert (
        "applies to no query"
        in run("gate", before, "--expect", "prunes=sails.day", status=3).stdout
    )
    assert "need an event log" in run("gate", before, "--limit", "wall_time=1h", status=3).stdout


def test_a_limit_is_on_the_whole_run():
    ms = run_json("diagnose", NIGHT)["application"]["duration_ms"]
    assert broken(NIGHT, "--limit", f"wall_time={ms}ms", "--limit", "spill_bytes=0", status=0) == []
    limits = [f"wall_time={ms - 1}ms", "task_time=1s", "bytes_read=1k", "shuffle_bytes=1k"]
    found = broken(NIGHT, *(f"--limit={limit}" for limit in limits), status=1)
    assert found == [("limit-exceeded", limit.partition("=")[0]) for limit in limits]


def test_a_limit_on_cost_uses_the_prices(tmp_path):
    assert "[cost]" in run("gate", NIGHT, "--limit", "cost=1", status=2).stderr
    for price, status in ((0.05, 0), (50_000, 1)):
        (tmp_path / "afterglow.toml").write_text(
            f"[cost]\ncore_hour = {price}\n[gate.limits]\ncost = 1.5"
        )
        run("gate", NIGHT, status=status, cwd=tmp_path)


@pytest.mark.parametrize(
    ("flag", "said"),
    [
        ("--expect=prune=sales.day", "did you mean prunes?"),
        ("--expect=prunes=sales", "such as sales.day"),
        ("--expect=max_shuffles=-1", "whole number"),
        ("--limit=wall_time=30", "such as 30min"),
        ("--limit=spill", "KEY=VALUE"),
        ("--all", "--baseline"),
    ],
)
def test_a_mistake_is_refused(flag, said):
    assert said in run("gate", NIGHT, flag, status=2).stderr


def test_a_limit_on_the_command_line_does_not_pass_unchecked(tmp_path):
    dump = TESTDATA / "examples/inputs/plan.bucket-cast.txt"
    done = run("gate", "--baseline", dump, dump, "--limit", "wall_time=1s", status=3)
    assert "limits need an event log" in done.stdout
    (tmp_path / "afterglow.toml").write_text('[gate.limits]\nwall_time = "1s"\n')
    run("gate", "--baseline", dump, dump, cwd=tmp_path)
