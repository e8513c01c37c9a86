"""Spill and garbage collection."""

from harness import findings, query
from lab_cases import check_pair, log, only, warnings
from log_editor import Log

PARTITIONS = "spark.sql.shuffle.partitions"
ADVISORY = "spark.sql.adaptive.advisoryPartitionSizeInBytes"


def conf(finding, fix=0):
    return finding["fixes"][fix]["conf"]


def test_more_partitions_are_sized_from_the_spill():
    finding = only(log("spill-aggregate-two-partitions"), "spill.partition-size")
    evidence = finding["evidence"]
    assert conf(finding) == {PARTITIONS: str(evidence["tasks_to_fit"])}
    assert evidence["memory_bytes"] / evidence["tasks_to_fit"] < evidence["task_memory_bytes"]
    assert warnings(log("spill-aggregate-two-partitions", "fixed"), "spill.") == []


def test_merged_partitions_need_a_smaller_advisory_size():
    assert list(conf(check_pair("spill-coalesced-by-aqe"))) == [ADVISORY]


def test_a_number_in_the_code_is_changed_in_the_code(tmp_path):
    edited = Log("spill-aggregate-two-partitions")
    edited.replace_text("REPARTITION_BY_COL", "REPARTITION_BY_NUM")
    finding = only(edited.save(tmp_path), "spill.partition-size")
    assert conf(finding) == {}
    count = finding["evidence"]["tasks_to_fit"]
    assert f'repartition({count}, "customer_id")' in finding["fixes"][0]["code"]


def test_a_lowered_fraction_is_restored():
    assert conf(check_pair("spill-lowered-fraction")) == {"spark.memory.fraction": "0.6"}
    assert findings(log("spill-lowered-fraction"), "spill.partition-size") == []
    assert findings(log("spill-coalesced-by-aqe"), "spill.memory") == []


def test_spill_from_gpu_to_host_is_left_alone(tmp_path):
    path = Log("spill-coalesced-by-aqe").set_metric("Disk Bytes Spilled", 0).save(tmp_path)
    assert warnings(path, "spill.") == []


def test_a_cache_that_stays_is_released():
    finding = only(log("spill-behind-a-stale-cache"), "spill.cache-pressure")
    assert "unpersist" in finding["fixes"][0]["code"]
    assert findings(log("healthy-cache-reused", "run"), "spill.cache-pressure") == []


def test_local_mode_needs_the_drivers_heap():
    assert list(conf(check_pair("gc-parallel-collector"))) == ["spark.driver.memory"]


def test_pauses_count_once_for_each_jvm():
    (row,) = query(
        log("gc-parallel-collector"),
        "SELECT gc_ms, pause_ms, duration_ms FROM stage_gc JOIN stages USING (stage_id) "
        "ORDER BY gc_ms DESC LIMIT 1",
    )
    assert row["pause_ms"] <= row["duration_ms"] < row["gc_ms"]


def test_java_8_executors_are_offered_g1_and_its_logging_flags(tmp_path):
    edited = Log("gc-parallel-collector").on_cluster(executors=1).set_version(java="1.8.0_392")
    edited.set_conf({"spark.executor.extraJavaOptions": "-Duser.timezone=UTC -XX:+UseParallelGC"})
    finding = only(edited.save(tmp_path), "gc.heap-pressure")
    assert list(conf(finding)) == ["spark.executor.memory"]
    assert conf(finding, -1) == {
        "spark.executor.extraJavaOptions": "-Duser.timezone=UTC -XX:+UseG1GC"
    }
    assert "-XX:+PrintGCDetails" in finding["details"][-1]


def test_a_fixed_young_generation_is_freed_before_the_heap_grows(tmp_path):
    options = {"spark.driver.extraJavaOptions": "-Xmn8m -Duser.timezone=UTC"}
    finding = only(Log("gc-serial-collector").set_conf(options).save(tmp_path), "gc.heap-pressure")
    assert conf(finding) == {"spark.driver.extraJavaOptions": "-Duser.timezone=UTC"}


def test_the_owners_jvm_options_stay_though_they_look_like_those_that_spark_adds(tmp_path):
    sparks = "--add-opens=java.base/java.nio=ALL-UNNAMED -Dio.netty.tryReflectionSetAccessible=true"
    own = "-Dio.netty.maxDirectMemory=0 --add-opens=java.base/java.time=ALL-UNNAMED"
    options = {"spark.driver.extraJavaOptions": f"{sparks} -Xmn8m {own}"}
    finding = only(Log("gc-serial-collector").set_conf(options).save(tmp_path), "gc.heap-pressure")
    assert conf(finding) == {"spark.driver.extraJavaOptions": own}


def test_collections_in_the_first_wave_are_warm_up(tmp_path):
    edited = Log("gc-serial-collector")
    edited.set_metric("JVM GC Time", lambda old, task: old * (task["Task Info"]["Index"] < 2))
    assert findings(edited.save(tmp_path), "gc.heap-pressure") == []


def test_cached_objects_are_serialised():
    finding = check_pair("gc-cached-strings")
    assert "MEMORY_ONLY_SER" in finding["fixes"][0]["code"]
    assert findings(log("gc-cached-strings"), "gc.heap-pressure") == []


def test_a_dataframe_cache_is_not_objects(tmp_path):
    edited = Log("healthy-cache-reused", "run")
    edited.set_metric("JVM GC Time", lambda _, task: task["Task Metrics"]["Executor Run Time"] / 2)
    path = edited.save(tmp_path)
    assert findings(path, "gc.cached-objects") == []
    assert findings(path, "gc.heap-pressure") != []


def test_a_setting_that_forces_spills_is_the_cause(tmp_path):
    key = "spark.shuffle.spill.numElementsForceSpillThreshold"

    def spill_findings(rows):
        edited = Log("spill-aggregate-two-partitions").set_conf({key: rows}).save(tmp_path)
        return findings(edited, "spill.forced"), findings(edited, "spill.partition-size")

    (forced,), sized = spill_findings("5000")
    assert (conf(forced), sized) == ({key: "2147483647"}, [])
    forced, sized = spill_findings("900000000")
    assert (forced, len(sized)) == ([], 1)
