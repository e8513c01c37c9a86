"""The failure rules, on the lab's failed runs and on constructed ones."""

import json

import constructed_failures as made
import pytest
from harness import CASES, TESTDATA, findings, needs_cases, run_json
from lab_cases import log, only, planted
from log_editor import Log

LAB_CASES = sorted(path.name for path in TESTDATA.glob("logs/failure-*"))
KUBERNETES = "k8s://https://cluster"
HEAP = "java.lang.OutOfMemoryError: Java heap space"


def failures(source):
    found = run_json("diagnose", source, "--all")["findings"]
    return [finding for finding in found if finding["category"] == "failure"]


def cause(edited, folder):
    """The first finding of a failed run, which must be its only failure."""
    document = run_json("diagnose", edited.save(folder), "--all")
    first, *others = document["findings"]
    assert (document["application"]["outcome"], first["severity"]) == ("failed", "critical")
    assert "failure" not in [other["category"] for other in others]
    assert first["fixes"] and "unknown" not in first["message"]
    return first


@pytest.mark.parametrize("case", LAB_CASES)
def test_a_lab_run_gets_its_true_cause_first_and_no_other(case):
    fails = json.loads((log(case).parent / "case.json").read_text())["fails"]
    document = run_json("diagnose", log(case))
    first, *others = document["findings"]
    assert document["application"]["outcome"] == ("failed" if fails else "succeeded")
    assert first["rule"] == planted(case)["rule"]
    assert first["severity"] == ("critical" if fails else "warning")
    assert first["fixes"] and "failure" not in [other["category"] for other in others]
    assert not fails or all(finding["saving"] is None for finding in document["findings"])


@pytest.mark.parametrize(
    ("error", "rule", "conf"),
    [
        (HEAP, "heap", {"spark.executor.memory": "8g"}),
        (HEAP.replace("Java heap space", "GC overhead limit exceeded"), "heap", None),
        (HEAP.replace("Java heap space", "Requested array size exceeds VM limit"), "heap", {}),
        (HEAP.replace("Java heap space", "Direct buffer memory"), "container-memory", None),
        (HEAP.replace("Java heap space", "unable to create native thread"), "container-memory", {}),
        (
            "org.apache.spark.SparkException: [TASK_WRITE_FAILED] Task failed while writing rows."
            f"\n\tat org.apache.spark.Task.run(Task.scala:1)\nCaused by: {HEAP}",
            "heap",
            None,
        ),
        (
            "org.apache.spark.memory.SparkOutOfMemoryError: [UNABLE_TO_ACQUIRE_MEMORY] "
            "Unable to acquire 65536 bytes of memory, got 0.",
            "execution-memory",
            {"spark.executor.memory": "8g"},
        ),
        (
            "java.lang.OutOfMemoryError: Unable to acquire 16384 bytes of memory, got 0",
            "execution-memory",
            None,
        ),
        (
            "com.nvidia.spark.rapids.jni.GpuRetryOOM: GPU OutOfMemory",
            "gpu-memory",
            {"spark.rapids.sql.concurrentGpuTasks": "1", "spark.rapids.sql.batchSizeBytes": "256m"},
        ),
        ("java.io.IOException: No space left on device", "disk-full", {}),
        ("java.lang.IllegalArgumentException: Too large frame: 5211883372", "large-block", None),
        (
            "org.apache.spark.shuffle.MetadataFetchFailedException: "
            "Missing an output location for shuffle 0 partition 1",
            "fetch",
            None,
        ),
    ],
    ids=lambda value: value[-28:] if isinstance(value, str) else "",
)
def test_constructed_errors_of_a_task(error, rule, conf, tmp_path):
    finding = cause(made.task_throws(error), tmp_path)
    assert finding["rule"] == f"failure.{rule}"
    assert conf is None or finding["fixes"][0]["conf"] == conf


@pytest.mark.parametrize(
    ("reason", "master", "rule"),
    [
        (made.YARN_MEMORY, "yarn", "container-memory"),
        (made.YARN_OLD_MEMORY, "yarn", "container-memory"),
        (made.YARN_VIRTUAL_MEMORY, "yarn", "container-memory"),
        (made.yarn_exit(137), "yarn", "container-memory"),
        (made.yarn_exit(143), "yarn", "executor-lost"),
        (made.yarn_exit(52), "yarn", "heap"),
        (
            made.pod_exit("137(SIGKILL, possible container OOM)", "OOMKilled"),
            KUBERNETES,
            "container-memory",
        ),
        (made.pod_exit("52(JVM OOM)", "Error"), KUBERNETES, "heap"),
        ("Command exited with code 137", "spark://master:7077", "executor-lost"),
        (made.YARN_PREEMPTED, "yarn", "node-lost"),
        (made.YARN_LOST_NODE, "yarn", "node-lost"),
        (made.POD_DELETED, KUBERNETES, "node-lost"),
        ("Executor decommission: Executor 1 is decommissioned.", KUBERNETES, "node-lost"),
        ("worker lost: Not receiving heartbeat for 60 seconds", "spark://master:7077", "node-lost"),
        ("Executor heartbeat timed out after 130000 ms", "yarn", "executor-lost"),
        (
            "Remote RPC client disassociated. Likely due to containers exceeding thresholds",
            "yarn",
            "executor-lost",
        ),
    ],
    ids=lambda value: value.strip()[-20:],
)
def test_constructed_losses_of_an_executor(reason, master, rule, tmp_path):
    finding = cause(made.executor_dies(reason, master), tmp_path)
    assert finding["rule"] == f"failure.{rule}"
    if rule == "container-memory":
        assert list(finding["fixes"][0]["conf"]) == ["spark.executor.memoryOverhead"]


@pytest.mark.parametrize(
    ("error", "rule"),
    [
        ("Cannot broadcast the table that is larger than 8.0 GiB: 9.1 GiB.", "broadcast-limit"),
        ("Cannot broadcast the table over 512000000 rows: 600000000 rows", "broadcast-limit"),
        ("Cannot broadcast the table with more than 512 millions rows", "broadcast-limit"),
        (
            "Not enough memory to build and broadcast the table to all worker nodes.",
            "driver-memory",
        ),
        ("Could not execute broadcast in 300 secs.", "broadcast-timeout"),
        (HEAP, "driver-memory"),
        ("Job 0 cancelled because SparkContext was shut down", "stopped"),
    ],
    ids=lambda value: value[-20:],
)
def test_constructed_errors_of_the_driver(error, rule, tmp_path):
    assert cause(made.driver_throws(error), tmp_path)["rule"] == f"failure.{rule}"


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("failure-python-exception", "ZeroDivisionError was raised in unit_price at failures.py:"),
        ("failure-python-library", "JSONDecodeError was raised in parse_order at failures.py:"),
    ],
)
def test_a_python_error_names_the_users_own_frame(case, words):
    assert only(log(case), "failure.user-code")["message"].startswith(words)


def test_a_jvm_error_names_the_innermost_cause_and_the_users_frame(tmp_path):
    error = (
        "org.apache.spark.SparkException: [FAILED_EXECUTE_UDF] User defined function failed.\n"
        "\tat org.apache.spark.Task.run(Task.scala:1)\n"
        'Caused by: java.lang.NumberFormatException: For input string: "x"\n'
        "\tat java.base/java.lang.Integer.parseInt(Integer.java:668)\n"
        "\tat com.shop.Prices$.parse(Prices.scala:41)\n"
    )
    message = cause(made.task_throws(error), tmp_path)["message"]
    assert message.startswith("NumberFormatException was raised at Prices.scala:41")


def test_a_refused_connection_is_not_blamed_on_the_rows(tmp_path):
    edited = made.task_throws("java.net.ConnectException: Connection refused")
    (fix,) = cause(edited, tmp_path)["fixes"]
    assert "reach the service" in fix["summary"]


def test_advice_fits_the_platform_and_the_version(tmp_path):
    def keys(edited):
        return {key for fix in cause(edited, tmp_path)["fixes"] for key in fix["conf"]}

    local = {key for fix in failures(log("failure-heap-local"))[0]["fixes"] for key in fix["conf"]}
    assert "spark.driver.memory" in local and "spark.executor.memory" not in local
    databricks = {"spark.databricks.clusterUsageTags.sparkVersion": "13.3.x-scala2.12"}
    assert "spark.executor.memory" not in keys(made.task_throws(HEAP).set_conf(databricks))
    full = "java.io.IOException: No space left on device"
    assert any("persistentVolumeClaim" in key for key in keys(made.task_throws(full, KUBERNETES)))
    preempted = made.executor_dies(made.YARN_PREEMPTED)
    assert "spark.decommission.enabled" in keys(preempted)
    assert "spark.decommission.enabled" not in keys(preempted.set_version("2.4.8"))


@pytest.mark.parametrize("case", ["failure-killed-executor", "failure-flaky-service"])
def test_a_run_that_survived_has_its_retries_priced(case):
    (finding,) = failures(log(case))
    assert 1000 < finding["saving"]["wall_ms"] <= finding["evidence"]["wasted_ms"] + 2000


def test_clean_up_after_the_failure_does_not_hide_it(tmp_path):
    edited = Log("driver-waits-between-jobs")
    edited.one("JobEnd")["Job Result"] = {"Result": "JobFailed", "Exception": {"Message": HEAP}}
    edited.one("ApplicationEnd")["ExitCode"] = 1
    assert cause(edited, tmp_path)["rule"] == "failure.driver-memory"


def test_an_exit_code_alone_is_a_failure_of_the_driver(tmp_path):
    edited = Log("healthy-caught-failure", "run").remove("SQLExecutionStart", "SQLExecutionEnd")
    edited.one("ApplicationEnd")["ExitCode"] = 1
    assert cause(edited, tmp_path)["rule"] == "failure.driver-exit"


def test_a_later_attempt_points_to_the_one_before(tmp_path):
    edited = Log("healthy-caught-failure", "run")
    edited.one("ApplicationStart")["App Attempt ID"] = "2"
    (finding,) = failures(edited.save(tmp_path))
    assert finding["severity"] == "info" and "--attempt 1" in finding["fixes"][0]["summary"]


def test_a_broadcast_near_its_timeout_warns_only_where_the_timeout_applies(tmp_path):
    edited = Log("broadcast-filtered-dimension", "fixed").set_version("3.1.3")
    rule = "failure.broadcast-near-timeout"
    assert findings(edited.save(tmp_path), rule) == []
    edited.scale_sql_metric("BroadcastExchange", "time to collect", 270)
    assert only(edited.save(tmp_path), rule)["severity"] == "warning"


def test_a_result_far_from_its_limit_is_fine(tmp_path):
    edited = Log("failure-result-near-limit").set_conf({"spark.driver.maxResultSize": "1g"})
    assert failures(edited.save(tmp_path)) == []


def test_a_caught_error_scale_down_and_teardown_are_no_failures(tmp_path):
    edited = Log("healthy-caught-failure", "run").on_cluster()
    edited.add_executor(3, 1).remove_executor(3, edited.duration // 2, "Executor killed by driver.")
    edited.remove_executor(1, edited.duration - 1, made.YARN_LOST_NODE)
    document = run_json("diagnose", edited.save(tmp_path), "--all")
    assert document["application"]["outcome"] == "succeeded"
    assert "failure" not in [finding["category"] for finding in document["findings"]]


def check_exact_percentile(finding):
    assert "approximate percentile" in finding["fixes"][0]["summary"]
    assert all("spark.sql.files.maxPartitionBytes" not in fix["conf"] for fix in finding["fixes"])


def test_an_exact_percentile_is_named_as_what_fills_the_heap(tmp_path):
    edited = Log("failure-heap-executors").replace_text("collect_list", "percentile")
    check_exact_percentile(cause(edited, tmp_path))


def test_a_split_size_is_not_offered_for_a_stage_that_reads_no_file(tmp_path):
    edited = made.task_throws(HEAP)
    assert not edited.operators("Scan parquet")
    fixes = cause(edited, tmp_path)["fixes"]
    assert all("spark.sql.files.maxPartitionBytes" not in fix["conf"] for fix in fixes)


@needs_cases
def test_the_shared_percentile_on_photon():
    check_exact_percentile(only(CASES / "field/oom-fix-no-files.log", "failure.execution-memory"))
