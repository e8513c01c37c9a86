"""Inputs that broke other Spark tools. Each test names the public report that describes it.

Those about plan text are in test_plan_dumps.py.
"""

import copy
import gzip
import json

from harness import TESTDATA, query, run, run_json
from log_editor import Log
from packaging_tools import (
    CODECS,
    as_attempt,
    capped,
    clean_summary,
    lines,
    loss,
    parts,
    plain,
    summary,
    with_line,
    write,
)

JOIN = "skew-join-hot-user"


def one(source, sql):
    return next(iter(query(source, sql)[0].values()))


def summaries(folder, site):
    run("report", folder, "--output", site)
    return [json.loads(line) for line in (site / "summary.jsonl").read_text().splitlines()]


def test_an_uncompressed_log_is_read_whatever_its_name(tmp_path):
    """linkedin/dr-elephant#380"""
    assert summary(write(tmp_path / "app.lz4", plain())) == clean_summary()


def test_rolled_files_are_one_log(tmp_path):
    """NVIDIA/cudf-spark#2690"""
    first, last = parts(2)
    write(tmp_path / "spark", {"events_1_app": first, "events_2_app": last})
    write(
        tmp_path / "db", {"eventlog-2024-01-31--15-00.gz": gzip.compress(first), "eventlog": last}
    )
    assert summary(tmp_path / "spark") == summary(tmp_path / "db") == clean_summary()


def test_an_unfinished_zstd_frame_keeps_what_decodes(tmp_path):
    """apache/spark#22689"""
    log = write(tmp_path / "app.zstd.inprogress", (CODECS / "closed.zstd").read_bytes()[:-10])
    assert "cut short" in loss(log)
    assert summary(log)["tasks"] == clean_summary()["tasks"]


def test_a_partial_last_line_is_dropped_and_the_end_is_an_estimate(tmp_path):
    """NVIDIA/cudf-spark-tools#1124"""
    log = write(tmp_path / "log", plain()[:-10])
    assert run_json("diagnose", log)["application"]["duration_estimated"]
    assert summary(log)["stages"] == clean_summary()["stages"]


def test_one_bad_rolling_folder_hides_no_other_log(tmp_path):
    """apache/spark#30037"""
    logs = {"good": plain(), "eventlog_v2_bad/appstatus_bad": b""}
    bad, good = sorted(
        map(json.dumps, summaries(write(tmp_path / "logs", logs), tmp_path / "site")),
        key=lambda line: "eventlog_v2_bad" not in line,
    )
    assert "no events_" in bad
    assert clean_summary()["app_id"] in good


def test_invalid_utf8_loses_no_event(tmp_path):
    """apache/spark#20304"""
    log = write(tmp_path / "log", plain().replace(b'"Host":"', b'"Host":"caf\xe9'))
    assert summary(log) == clean_summary()
    assert one(log, "SELECT host FROM tasks").startswith("caf\ufffd")


def test_unreported_tasks_make_totals_lower_bounds(tmp_path):
    """qubole/sparklens#56"""
    log = Log(JOIN)
    lost = {task["Task Info"]["Task ID"] for task in log.tasks()[::3]}
    log.events = [e for e in log.events if e.get("Task Info", {}).get("Task ID") not in lost]
    stated = loss(log.save(tmp_path))
    assert f"lacks the end of {len(lost)} of the" in stated
    assert "lower bounds" in stated


def test_an_executor_may_be_removed_that_was_never_added(tmp_path):
    """qubole/sparklens#27"""
    log = Log(JOIN).remove_executor(77, at=100, reason="idle").save(tmp_path)
    rows = query(log, "SELECT added_time, removed_reason FROM executors WHERE executor_id = '77'")
    assert rows == [{"added_time": None, "removed_reason": "idle"}]


def test_unknown_events_and_fields_are_skipped(tmp_path):
    """qubole/sparklens#19"""
    log = with_line(b'{"Event":"SparkListenerAMStart","Stage ID":{"a":[1]}}')
    log = log.replace(b'"Task Info":{', b'"Task Info":{"Vendor":{"Task ID":[7]},')
    assert summary(write(tmp_path / "log", log)) == clean_summary()


def test_accumulables_may_have_any_type(tmp_path):
    """NVIDIA/cudf-spark-tools#345"""
    odd = [b"[]", b'"[a, b]"', b'{"n":1}', b"1.5", b"null"]
    items = b"".join(b'{"ID":9999,"Update":%s,"Value":%s},' % (value, value) for value in odd)
    log = plain().replace(b'"Accumulables":[{', b'"Accumulables":[' + items + b"{")
    assert summary("-", stdin=log) == clean_summary()
    assert run("diagnose", "-", stdin=log).stderr == ""


def test_absent_metrics_are_not_zero(tmp_path):
    """kubeflow/mcp-apache-spark-history-server#120"""
    log = Log(JOIN).remove("StageExecutorMetrics", "ExecutorMetricsUpdate")
    for task in log.tasks():
        del task["Task Executor Metrics"], task["Task Metrics"]
    path = log.save(tmp_path)
    assert one(path, "SELECT MAX(peak_heap_bytes) FROM executors") is None
    assert one(path, "SELECT MAX(executor_run_time) FROM tasks") is None
    assert run_json("diagnose", path)["input"]["complete"]


def test_a_run_without_tasks_is_not_called_clean(tmp_path):
    """datamechanics/delight#28"""
    work = ("JobStart", "JobEnd", "StageSubmitted", "StageCompleted", "TaskStart", "TaskEnd")
    result = run_json("diagnose", Log(JOIN).remove(*work).save(tmp_path))
    assert "no task data" in result["verdict"]
    assert not result["healthy"]


def test_a_string_of_over_20_million_characters_is_read(tmp_path):
    """NVIDIA/cudf-spark-tools#1316"""
    key = b'"physicalPlanDescription":"'
    log = plain().replace(key, key + b"x" * 21_000_000, 1)
    assert summary(write(tmp_path / "log", log)) == clean_summary()


def test_a_log_of_over_100_mb_is_read_in_less_memory_than_that(tmp_path):
    """NVIDIA/cudf-spark#3430, linkedin/dr-elephant#661"""
    filler = b'{"ID":9999,"Name":"%s","Update":"1"},' % (b"x" * 2000) * 25
    task = next(line for line in lines() if b"SparkListenerTaskEnd" in line)
    task = task.replace(b'"Accumulables":[', b'"Accumulables":[' + filler)
    tasks = (task.replace(b'"Task ID":', b'"Task ID":%d' % n) for n in range(1000, 3000))
    log = write(tmp_path / "log", with_line(b"".join(tasks)))
    assert log.stat().st_size > 100e6
    assert "no start event for 2,000 tasks" in capped(log, mebibytes=64)


def test_parallel_jobs_are_not_added_up():
    """qubole/sparklens#44"""
    log = min((TESTDATA / "logs/scaling-concurrent").glob("*.zstd"))
    [row] = query(log, "SELECT busy_ms, duration_ms FROM application")
    assert one(log, "SELECT SUM(duration_ms) FROM jobs") > row["busy_ms"]
    assert all(part["duration_ms"] >= 0 for part in run_json("diagnose", log)["time"])
    assert row["busy_ms"] <= row["duration_ms"]


def test_a_nested_execution_is_not_added_to_its_root(tmp_path):
    """NVIDIA/cudf-spark-tools#780"""
    log = Log(JOIN)
    start, end = log.all("SQLExecutionStart")[-1], log.all("SQLExecutionEnd")[-1]
    log.add(start | {"executionId": 99, "rootExecutionId": start["executionId"]})
    path = log.add(end | {"executionId": 99}).save(tmp_path)
    assert one(path, "SELECT root_sql_id FROM executions WHERE sql_id = 99") == start["executionId"]
    assert sum(part["duration_ms"] for part in run_json("diagnose", path)["time"]) <= log.duration


def test_a_databricks_log_ends_at_its_last_moment(tmp_path):
    """NVIDIA/cudf-spark-tools#785"""
    log = Log(JOIN).remove("ApplicationEnd")
    log.events[0] = {"Event": "DBCEventLoggingListenerMetadata", "Rollover Number": 0}
    result = run_json("diagnose", log.save(tmp_path))
    assert result["application"]["duration_ms"] == log.duration
    assert result["application"]["duration_estimated"]


def test_stage_attempts_are_kept_apart(tmp_path):
    """NVIDIA/cudf-spark-tools#1552"""
    log = Log(JOIN)
    stage = log.all("StageCompleted")[-1]["Stage Info"]["Stage ID"]
    own = [e for e in log.events if e.get("Stage Info", e).get("Stage ID") == stage]
    retry = copy.deepcopy(own)
    for event in retry:
        event.get("Stage Info", event)["Stage Attempt ID"] = 1
    own[-1]["Stage Info"]["Failure Reason"] = "FetchFailed"
    log.events[-1:-1] = retry
    sql = f"SELECT status, executor_run_time FROM stages WHERE stage_id = {stage}"
    failed, complete = query(log.save(tmp_path), sql)
    assert (failed["status"], complete["status"]) == ("FAILED", "COMPLETE")
    assert failed["executor_run_time"] == complete["executor_run_time"] > 0


def test_a_stage_of_two_queries_is_counted_once(tmp_path):
    """NVIDIA/cudf-spark#6642"""
    log = Log(JOIN)
    totals = "SELECT COUNT(*), SUM(executor_run_time) FROM stages"
    before = query(log.save(tmp_path), totals)
    start, end = log.all("JobStart")[-1], log.all("JobEnd")[-1]
    log.add(start | {"Job ID": 99, "Properties": {"spark.sql.execution.id": "99"}})
    assert query(log.add(end | {"Job ID": 99}).save(tmp_path), totals) == before


def test_four_attempts_are_four_runs(tmp_path):
    """NVIDIA/cudf-spark-tools#1319"""
    logs = write(tmp_path / "logs", {f"app_{n}": as_attempt(n) for n in (1, 2, 3, 4)})
    assert len(summaries(logs, tmp_path / "site")) == 4
