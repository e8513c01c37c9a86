import pytest
from harness import findings, query, run
from lab_cases import check_pair, log, only, warnings
from log_editor import Log

SKEW_JOIN = "spark.sql.adaptive.skewJoin."
ADVISORY = "spark.sql.adaptive.advisoryPartitionSizeInBytes"


def hot_stage(case):
    return query(log(case), "SELECT stage_id FROM skews ORDER BY hot_ms DESC")[0]["stage_id"]


def summaries(finding):
    return [fix["summary"].split()[0] for fix in finding["fixes"]]


def with_large_users(case):
    return Log(case).scale_sql_metric("Exchange", "data size", 500)


def test_a_join_is_broadcast_first_then_split_then_salted():
    finding = check_pair("skew-join-hot-user")
    assert "clicks to users on user_id" in finding["message"]
    assert summaries(finding) == ["Broadcast", "Let", "Salt"]
    assert "under the skew threshold of 256 MiB" in " ".join(finding["details"])
    assert set(finding["fixes"][1]["conf"]) == {
        SKEW_JOIN + "skewedPartitionThresholdInBytes",
        ADVISORY,
    }
    evidence = finding["evidence"]
    assert evidence["split_advisory_bytes"] < evidence["split_threshold_bytes"]
    assert evidence["split_threshold_bytes"] < evidence["hot_bytes"]


def test_null_keys_are_told_by_their_partition():
    finding = check_pair("skew-join-null-keys")
    assert summaries(finding) == ["Broadcast", "Let", "Keep", "Salt"]
    assert finding["fixes"][1]["conf"]["spark.sql.adaptive.enabled"] == "true"


def test_a_large_side_is_not_broadcast(tmp_path):
    finding = only(with_large_users("skew-join-hot-user").save(tmp_path), "skew.join")
    assert summaries(finding) == ["Let", "Salt"]


def test_spark_2_gets_no_adaptive_advice(tmp_path):
    edited = with_large_users("skew-join-null-keys").set_version("2.4.8")
    finding = only(edited.save(tmp_path), "skew.join")
    assert summaries(finding) == ["Keep", "Salt"]
    assert "no skew join" in " ".join(finding["details"])


def test_the_missed_broadcast_of_a_skewed_join_is_no_second_finding():
    assert warnings(log("skew-join-hot-user")) == ["skew.join"]


def test_a_full_outer_join_is_neither_broadcast_nor_split_nor_salted(tmp_path):
    edited = Log("skew-join-null-keys").replace_text("LeftOuter", "FullOuter")
    finding = only(edited.save(tmp_path), "skew.join")
    assert summaries(finding) == ["Keep", "Join"]
    assert "full outer" in " ".join(finding["details"])


def test_a_high_factor_is_lowered(tmp_path):
    conf = {
        SKEW_JOIN + "skewedPartitionThresholdInBytes": "1m",
        SKEW_JOIN + "skewedPartitionFactor": "500",
    }
    finding = only(Log("skew-join-hot-user").set_conf(conf).save(tmp_path), "skew.join")
    assert "under the skew factor of 500" in " ".join(finding["details"])
    assert set(finding["fixes"][1]["conf"]) == {SKEW_JOIN + "skewedPartitionFactor", ADVISORY}


def test_a_window_of_totals_becomes_an_aggregation():
    code = check_pair("skew-window-by-region")["fixes"][0]["code"]
    assert "sum(dwell_ms) AS total" in code and "l.region <=> r._key1" in code


def test_a_gzip_file_is_input_skew():
    finding = check_pair("skew-input-gzip")
    assert finding["fixes"][0]["code"] == "weblog = weblog.repartition(8)"


def test_an_aggregation_that_keeps_every_value():
    finding = only(log("skew-aggregate-lists"), "skew.aggregate")
    assert finding["severity"] != "info"
    assert '"salt"' in finding["fixes"][0]["code"]


def test_a_write_is_rebalanced_where_spark_can(tmp_path):
    assert (
        "REBALANCE(region)" in only(log("skew-write-by-region"), "skew.write")["fixes"][0]["code"]
    )
    old = Log("skew-write-by-region").set_version("3.1.3").save(tmp_path)
    assert summaries(only(old, "skew.write")) == ["Repartition"]


def test_a_shuffle_that_nothing_needs_by_key(tmp_path):
    edited = Log("skew-window-by-region")
    for window in edited.operators("Window"):
        window.update(nodeName="MapPartitions", simpleString="MapPartitions f")
    finding = only(edited.save(tmp_path), "skew.shuffle")
    assert "shuffle by region" in finding["message"]
    assert findings(log("skew-window-by-region"), "skew.shuffle") == []


@pytest.mark.parametrize(
    "case",
    [
        "healthy-skew-already-split",
        "healthy-hot-key-summed",
        "healthy-warm-up-tail",
        "healthy-skew-off-critical-path",
        "healthy-partitioned-write",
        "healthy-full-scans",
    ],
)
def test_quiet(case):
    assert warnings(log(case, "run"), "skew.") == []


def even_data(case):
    """The same slow task, with no more data than the others."""
    edited, stage = Log(case), hot_stage(case)
    edited.set_metric("Total Records Read", 1000, stage).set_metric("Local Bytes Read", 9000, stage)
    return edited.scale_sql_metric("SortMergeJoin", "number of output rows", 0), stage


def cause(edited, stage, tmp_path):
    path = edited.save(tmp_path)
    assert warnings(path, "skew.") == []
    return query(path, f"SELECT cause FROM stage_tails WHERE stage_id = {stage}")[0]["cause"]


@pytest.mark.parametrize(
    ("metric", "expected"), [("JVM GC Time", "gc"), ("Fetch Wait Time", "fetch")]
)
def test_a_slow_task_with_even_data_has_another_cause(metric, expected, tmp_path):
    edited, stage = even_data("skew-join-null-keys")
    edited.set_metric(
        metric, lambda _, task: 0.9 * task["Task Metrics"]["Executor Run Time"], stage
    )
    assert cause(edited, stage, tmp_path) == expected


def test_a_slow_task_that_nothing_explains_is_not_called_skew(tmp_path):
    edited, stage = even_data("skew-join-null-keys")
    assert cause(edited, stage, tmp_path) == "unknown"
    straggler = only(edited.save(tmp_path), "skew.straggler")
    assert (straggler["severity"], straggler["stage_ids"]) == ("info", [stage])
    assert findings(log("skew-join-null-keys"), "skew.straggler") == []


def test_spill_in_the_hot_task_is_evidence_of_the_skew(tmp_path):
    edited, stage = Log("skew-join-hot-user"), hot_stage("skew-join-hot-user")
    hot = max(edited.tasks(stage), key=lambda task: task["Task Metrics"]["Executor Run Time"])
    hot["Task Metrics"].update({"Disk Bytes Spilled": 200 << 20, "Memory Bytes Spilled": 1 << 30})
    path = edited.save(tmp_path)
    assert "It spilled 200 MiB to disk." in only(path, "skew.join")["details"]
    assert findings(path, "spill.partition-size") == []


def test_a_key_that_multiplies_is_skew_though_the_input_is_even():
    source = log("skew-join-on-both-sides")
    finding = only(source, "skew.join")
    assert finding["evidence"]["hot_made_rows"] > 2000 * 200
    assert finding["evidence"]["hot_rows"] < 1.5 * finding["evidence"]["typical_rows"]
    assert warnings(source)[0] == "skew.join"


def test_a_skewed_side_is_seen_though_an_even_one_dilutes_it():
    finding = check_pair("skew-join-placeholder-text")
    assert finding["evidence"]["hot_rows"] < 2 * finding["evidence"]["typical_rows"]
    assert not any("both sides" in detail for detail in finding["details"])


def test_matches_of_a_broadcast_join_that_are_all_in_one_file():
    finding = check_pair("skew-join-one-bulk-import")
    assert (finding["rule"], finding["evidence"]["made_by"]) == ("skew.input", "join")
    assert findings(log("skew-join-one-bulk-import"), "skew.straggler") == []


def test_a_slowest_task_that_read_nothing_is_given_no_ratio(tmp_path):
    edited = Log("skew-join-hot-user", "fixed")
    slowest = query(edited.save(tmp_path), "SELECT task_id FROM stage_tails")
    ids = {row["task_id"] for row in slowest}
    for metric in ("Total Records Read", "Records Read"):
        edited.set_metric(metric, lambda old, end: 0 if end["Task Info"]["Task ID"] in ids else old)
    text = run("diagnose", edited.save(tmp_path)).stdout
    assert "the slowest task reads less data than the median" in " ".join(text.split())
