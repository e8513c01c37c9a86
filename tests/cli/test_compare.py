"""`compare` on real runs whose true difference is known."""

import json

import pytest
from gate_pairs import VERSIONS, log, write_pair
from harness import TESTDATA, check_schema, run, run_json
from log_editor import Log

LOGS = TESTDATA / "logs"
NIGHTS = TESTDATA / "gate/nightly"
PAIRS = sorted(path.parent for path in LOGS.glob("*/fixed.zstd"))
REPEATS = [
    *((path.with_name("problem.zstd"), path) for path in sorted(LOGS.glob("*/repeat.zstd"))),
    *((log("before", version=version), log("repeat", version=version)) for version in VERSIONS),
    (NIGHTS / "usual.gz", NIGHTS / "repeat.gz"),
    (NIGHTS / "usual.gz", NIGHTS / "idle-setting.gz"),
]
# The lab's rewrites that change the files which the job reads, and not the job.
DATA_REWRITES = {"copy_table"}


def compare(before, after):
    return run_json("compare", before, after)


def names_the_fix(case):
    fix = json.loads((case / "case.json").read_text())["applied_fix"]
    causes = compare(case / "problem.zstd", case / "fixed.zstd")["causes"]
    if not causes:
        return False
    if causes[0]["kind"] in ("conf", "cluster"):
        return any(key in causes[0]["message"] for key in fix["conf"])
    return bool(fix["action"]) and causes[0]["kind"] == (
        "data" if fix["action"] in DATA_REWRITES else "plan"
    )


def test_the_true_cause_comes_first_for_nine_in_ten_of_the_labs_fixes():
    missed = [case.name for case in PAIRS if not names_the_fix(case)]
    assert len(PAIRS) >= 20
    assert len(missed) <= len(PAIRS) / 10, missed


@pytest.mark.parametrize(
    ("first", "second"), REPEATS, ids=lambda path: f"{path.parent.name}/{path.name}"
)
def test_repeats_of_one_job_have_no_cause(first, second):
    assert compare(first, second)["causes"] == compare(second, first)["causes"] == []


@pytest.mark.parametrize(
    ("night", "kind", "said"),
    [
        ("more-data", "data", "1.00 M to 3.00 M rows"),
        ("more-files", "data", "4 to 1,200 files"),
        ("hot-key", "data", "the largest task's share of the rows went"),
        ("extra-report", "plan", "price points"),
        ("busy-machine", "environment", "CPU time"),
    ],
)
def test_it_says_why_tonight_is_slower(night, kind, said):
    result = compare(NIGHTS / "usual.gz", NIGHTS / f"{night}.gz")
    cause = result["causes"][0]
    assert (cause["kind"], cause["delta_ms"] > 0) == (kind, True)
    assert said in cause["message"]
    assert "conf" not in {other["kind"] for other in result["causes"]}
    undone = compare(NIGHTS / f"{night}.gz", NIGHTS / "usual.gz")["causes"][0]
    assert (undone["kind"], undone["delta_ms"] < 0) == (kind, True)


@pytest.mark.parametrize(
    ("case", "small", "large"),
    [("scaling-chain", "1x3", "1x12"), ("scaling-executors", "2x2", "2x4")],
)
def test_a_larger_cluster_is_the_cause(case, small, large):
    causes = compare(LOGS / case / f"{small}.zstd", LOGS / case / f"{large}.zstd")["causes"]
    assert [cause["kind"] for cause in causes] == ["cluster"]


def test_an_upgrade_is_blamed_only_if_the_time_changed(tmp_path):
    before = Log("spill-aggregate-two-partitions").set_version("3.5.1").save(tmp_path, "before")
    upgraded = Log("spill-aggregate-two-partitions").set_version("4.0.1")
    assert compare(before, upgraded.save(tmp_path))["causes"] == []
    assert (
        "The Spark version went from 3.5.1 to 4.0.1"
        in compare(before, upgraded.stretch(2).save(tmp_path))["causes"][0]["message"]
    )


def test_a_fix_shows_the_finding_that_went_and_its_prediction():
    logs = [LOGS / "skew-join-hot-user" / f"{side}.zstd" for side in ("problem", "fixed")]
    result = compare(*logs)
    check_schema(result, "compare")
    assert result["findings_gone"][0] == run_json("diagnose", logs[0])["findings"][0]
    assert result["predicted_saving"]["wall_ms"] > 0 > result["delta_ms"]
    assert (
        result["delta_ms"]
        == result["after"]["application"]["duration_ms"]
        - result["before"]["application"]["duration_ms"]
    )
    explained = sum(cause["delta_ms"] for cause in result["causes"])
    assert explained == pytest.approx(result["delta_ms"], rel=0.2)
    assert compare(*reversed(logs))["findings_new"] == result["findings_gone"]
    for form in ("text", "markdown"):
        text = " ".join(run("compare", *logs, "--format", form).stdout.split())
        assert "faster" in text and "was predicted to save" in text and "the run saved" in text


def test_work_that_several_gone_findings_share_is_predicted_once():
    logs = TESTDATA / "unplanted/logs"
    result = compare(logs / "finance_marts.zstd", logs / "finance_marts.patched.zstd")
    savings = [finding["saving"]["wall_ms"] for finding in result["findings_gone"]]
    predicted, duration = result["predicted_saving"], result["before"]["application"]["duration_ms"]
    assert max(savings) <= predicted["wall_ms"] <= predicted["high_ms"] < duration < sum(savings)


def test_a_run_that_skipped_the_queries_after_its_writes_is_not_called_faster(tmp_path):
    whole = TESTDATA / "unplanted/logs/inventory_models.zstd"
    edited = Log(whole)
    last = edited.all("SQLExecutionStart")[-1]
    end = {**edited.one("ApplicationEnd"), "Timestamp": last["time"]}
    edited.events[edited.events.index(last) :] = [end]
    result = compare(whole, edited.save(tmp_path))
    assert "shorter" in result["summary"] and "the second run lacks" in result["summary"]
    assert "may have stopped early" in result["caveats"][0]


def test_a_run_with_all_its_writes_says_how_many_fewer_queries_it_ran():
    logs = TESTDATA / "unplanted/logs"
    summary = compare(logs / "orders_etl.zstd", logs / "orders_etl.patched.zstd")["summary"]
    assert " faster (" in summary and "as many writes, but ran 2 queries fewer" in summary


def test_a_cause_names_a_pandas_function_that_went_and_repeats_nothing():
    logs = TESTDATA / "unplanted/logs"
    causes = compare(logs / "churn_features.zstd", logs / "churn_features.patched.zstd")["causes"]
    assert "to Python for habits" in causes[0]["message"]
    assert causes[0]["message"].count("now broadcasts payments") == 1


def test_a_run_that_ended_early_is_not_called_faster(tmp_path):
    whole, cut = LOGS / "healthy-full-scans/run.zstd", Log("healthy-full-scans", "run")
    result = compare(whole, cut.cut(cut.duration // 2).save(tmp_path))
    assert "incomplete" in result["caveats"][0] and "faster" not in result["summary"]
    assert "failed" in compare(whole, LOGS / "failure-bad-cast/problem.zstd")["caveats"][0]
    assert "different jobs" in compare(log("before"), LOGS / "scaling-chain/1x3.zstd")["caveats"][0]


def test_plan_dumps_are_sent_to_the_gate(tmp_path):
    assert "afterglow gate" in run("compare", *write_pair(tmp_path, "base-path"), status=2).stderr
