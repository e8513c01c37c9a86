"""A part of a run is never taken for the whole, and a title never guesses at a failure."""

import constructed_failures as made
import pytest
from harness import CASES, findings, needs_cases, run, run_json
from lab_cases import log, only
from log_editor import Log

NO_END = "it has no end"


def databricks(edited):
    edited.events[0] = {"Event": "DBCEventLoggingListenerMetadata", "Rollover Number": 0}
    return edited.remove("ApplicationEnd")


def first_query_alone():
    edited = databricks(Log("driver-waits-between-jobs").on_cluster("spark://driver:7077"))
    del edited.events[edited.events.index(edited.all("SQLExecutionStart")[1]) :]
    return edited


def test_a_log_cut_between_jobs_is_a_part_in_every_command(tmp_path):
    path = first_query_alone().save(tmp_path)
    diagnosis = run_json("diagnose", path)
    assert not diagnosis["input"]["complete"] and diagnosis["application"]["outcome"] == "unknown"
    assert NO_END in diagnosis["verdict"] and "Nothing is worth" not in diagnosis["verdict"]
    assert diagnosis["healthy"] == []
    run("diagnose", path, "--fail-on", "critical", status=3)
    assert "part of the run that the log holds" in run("simulate", path).stdout
    assert NO_END in run_json("tune", path)["verdict"]
    for_deadline = run_json("tune", path, "--deadline", "1h")
    assert (for_deadline["status"], for_deadline["conf"]) == ("no_advice", {})
    report = run_json("report", path, "--output", tmp_path / "report")
    assert report["totals"]["incomplete"] == 1


def test_a_terminated_cluster_is_an_end(tmp_path):
    edited = databricks(Log("driver-waits-between-jobs").on_cluster("spark://driver:7077"))
    edited.remove_executor(1, edited.duration + 1, '{"cause":"cluster termination"}')
    diagnosis = run_json("diagnose", edited.save(tmp_path))
    assert diagnosis["input"]["complete"] and diagnosis["application"]["outcome"] == "succeeded"


def twice(case="driver-waits-between-jobs"):
    earlier, later = Log(case), Log(case).retime(lambda time: time + 3_600_000)
    later.one("ApplicationStart")["Timestamp"] += 3_600_000
    return earlier, later


@pytest.mark.parametrize("order", [1, -1])
def test_two_runs_under_one_id_are_refused(order, tmp_path):
    first, second = twice()[::order]
    first.events += second.events
    assert "two runs of" in run("diagnose", first.save(tmp_path), status=2).stderr


@pytest.mark.parametrize("order", [1, -1])
def test_a_run_joined_to_the_rest_of_another_has_no_outcome(order, tmp_path):
    first, second = twice()[::order]
    first.events += second.remove("ApplicationStart").events
    diagnosis = run_json("diagnose", first.save(tmp_path))
    assert diagnosis["application"]["outcome"] == "unknown"
    assert diagnosis["application"]["duration_ms"] > 0
    assert "more than one run" in diagnosis["input"]["warnings"][0]


def check_stopped(source):
    assert findings(source, "failure.heap") == []
    stopped = only(source, "failure.stopped")
    assert any("a signal and a full heap leave the same log" in line for line in stopped["details"])


def test_a_hung_job_that_got_a_signal_was_stopped(tmp_path):
    edited = Log("failure-heap-local").replace_text("collect_list", "sum")
    edited.replace_text("ObjectHashAggregate", "HashAggregate")
    last = edited.all("StageSubmitted")[-1]["Stage Info"]["Stage ID"]
    edited.events = [event for event in edited.events if event not in edited.tasks(last)]
    check_stopped(edited.save(tmp_path))


@needs_cases
def test_a_real_hung_job_was_stopped():
    check_stopped(CASES / "safety/killed-while-idle.zstd")


def test_a_likely_cause_stays_out_of_the_title():
    likely = only(log("failure-heap-local"), "failure.heap")
    assert "ran out" not in likely["title"] + likely["message"]
    assert only(log("failure-heap-executors"), "failure.heap")["title"] == "A task ran out of heap"


def test_an_unknown_reason_is_no_lost_executor(tmp_path):
    edited = made.task_throws("UnknownReason")
    (failed,) = (task for task in edited.tasks() if task["Task Info"]["Failed"])
    failed["Task End Reason"] = {"Reason": "UnknownReason"}
    diagnosis = run_json("diagnose", edited.save(tmp_path))
    assert diagnosis["findings"][0]["rule"] == "failure.unexplained"
    assert "lost" not in diagnosis["verdict"]


def test_the_wait_after_a_failure_is_no_gap(tmp_path):
    edited = made.task_throws("java.lang.OutOfMemoryError: Java heap space")
    edited.one("ApplicationEnd")["Timestamp"] += 20_000
    assert findings(edited.save(tmp_path), "driver.gap") == []
