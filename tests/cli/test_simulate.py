"""`simulate`: sizes, settings, fixes, cost and scenario files."""

import json

import pytest
from harness import CORPUS, ROOT, check_schema, needs_corpus, query, run, run_json
from lab_cases import log, only
from log_editor import Log

CHAIN = log("scaling-chain", "1x6")
EXECUTORS = log("scaling-executors", "2x2")
SKEWED = log("skew-join-hot-user")
TINY = log("partitioning-tiny-tasks")


def simulate(source, *args, conf=()):
    return run_json("simulate", source, *args, *(f"--conf={setting}" for setting in conf))


def task_counts(source, *args, conf=()):
    return [stage["tasks"] for stage in simulate(source, "--sweep", *args, conf=conf)["stages"]]


def test_no_change_replays_the_log():
    result = simulate(CHAIN)
    check_schema(result, "simulate")
    assert result["replayed_busy_ms"] == pytest.approx(result["observed_busy_ms"], rel=0.02)
    assert result["low_ms"] == result["predicted_ms"] == result["replayed_ms"] == result["high_ms"]


@pytest.mark.parametrize("cores", [3, 12])
def test_another_size_is_near_its_real_run(cores):
    real = simulate(log("scaling-chain", f"1x{cores}"))
    result = simulate(CHAIN, "--executor-cores", cores)
    assert result["predicted_busy_ms"] == pytest.approx(real["observed_busy_ms"], rel=0.1)
    assert result["low_ms"] <= real["observed_ms"] <= result["high_ms"]


def test_a_size_can_be_given_as_a_setting():
    by_flag = simulate(EXECUTORS, "--executors", 4)
    by_setting = simulate(EXECUTORS, conf=["spark.executor.instances=4"])
    assert by_flag["predicted_ms"] == by_setting["predicted_ms"] < by_flag["replayed_ms"]


def test_a_sweep_falls_to_the_least_time():
    result = simulate(CHAIN, "--sweep")
    check_schema(result, "simulate")
    times = [point["predicted_ms"] for point in result["sweep"]]
    assert times[0] > 3 * times[-1] and min(times) >= result["least_ms"] > 0
    assert [point["executor_cores"] for point in result["sweep"] if point["current"]] == [6]
    path = result["critical_path"]
    assert [0, *(s["end_ms"] for s in path)] == [
        *(s["start_ms"] for s in path),
        result["predicted_ms"],
    ]
    assert "CRITICAL PATH" in run("simulate", CHAIN, "--sweep").stdout


def test_listings_that_a_fix_removes_leave_the_critical_path():
    source = log("small-files-many-folders")
    result = simulate(source, "--apply", "small-files.over-partitioned", "--sweep")
    listing = [step for step in result["critical_path"] if step["stage_id"] in range(12)]
    assert sum(step["end_ms"] - step["start_ms"] for step in listing) < 1000


def test_shuffle_partitions_set_the_tasks_as_in_the_real_run():
    real = query(log("partitioning-tiny-tasks", "fixed"), "SELECT num_tasks FROM stages")
    predicted = task_counts(TINY, conf=["spark.sql.shuffle.partitions=4"])
    assert predicted == [stage["num_tasks"] for stage in real]


def test_adaptive_execution_merges_small_partitions():
    assert task_counts(TINY, conf=["spark.sql.adaptive.enabled=true"])[-1] == 1


def test_the_advisory_size_sets_the_tasks_as_in_the_real_run():
    case = "spill-coalesced-by-aqe"
    conf = json.loads(log(case).with_name("case.json").read_text())["applied_fix"]["conf"]
    (real,) = query(log(case, "fixed"), "SELECT max(num_tasks) AS tasks FROM stages")
    predicted = task_counts(log(case), conf=map("=".join, conf.items()))
    assert max(predicted) == pytest.approx(real["tasks"], rel=0.25)


def test_larger_splits_pack_more_files():
    source = log("small-files-parquet")
    packed = task_counts(source, conf=["spark.sql.files.maxPartitionBytes=512m"])
    assert max(packed) == pytest.approx(max(task_counts(source)) / 4, rel=0.2)


def test_a_broadcast_threshold_counts_only_above_the_small_side():
    source, key = log("broadcast-filtered-dimension"), "spark.sql.autoBroadcastJoinThreshold"
    assert simulate(source, conf=[f"{key}=1g"])["saving_ms"] > 2000
    assert simulate(source, conf=[f"{key}=1k"])["saving_ms"] == 0


def test_speculation_does_not_help_skew(tmp_path):
    source = Log("skew-join-hot-user").on_cluster().save(tmp_path)
    result = simulate(source, conf=["spark.speculation=true"])
    assert result["saving_ms"] < 0.05 * result["replayed_ms"]


def test_dynamic_allocation_gives_idle_executors_back(tmp_path):
    edited = Log(EXECUTORS)
    source = edited.pause(edited.duration - 5, 600_000).save(tmp_path)
    result = simulate(
        source, conf=[f"spark.dynamicAllocation.{s}" for s in ("enabled=true", "maxExecutors=2")]
    )
    assert result["cost"]["core_hours"] < result["replayed_cost"]["core_hours"] / 4


@pytest.mark.parametrize(
    ("setting", "complaint"),
    [
        ("spark.executor.memory=8g", "cannot model spark.executor.memory"),
        ("spark.sql.shuffle.partition=8", "spark.sql.shuffle.partitions"),
        ("spark.sql.shuffle.partitions=many", "not 'many'"),
        ("spark.dynamicAllocation.enabled=true", "a local run has no executors"),
        ("spark.speculation", "KEY=VALUE"),
    ],
)
def test_a_setting_that_is_not_modelled_is_refused_by_name(setting, complaint):
    assert complaint in run("simulate", CHAIN, "--conf", setting, status=2).stderr


def test_a_fix_saves_what_diagnose_said():
    finding = only(SKEWED, "skew.join")
    result = simulate(SKEWED, "--apply", finding["id"])
    check_schema(result, "simulate")
    assert result["saving_ms"] == pytest.approx(finding["saving"]["wall_ms"], abs=2)
    assert "no finding 'nope'" in run("simulate", SKEWED, "--apply", "nope", status=2).stderr


def test_a_saved_scenario_gives_the_same_bytes(tmp_path):
    saved, again = tmp_path / "a.json", tmp_path / "b.json"
    flags = ("--apply", "all", "--executor-cores", 4, "--conf", "spark.sql.shuffle.partitions=32")
    first = run("simulate", SKEWED, *flags, "--format=json", "--save-scenario", saved)
    second = run("simulate", SKEWED, "--scenario", saved, "--format=json", "--save-scenario", again)
    assert (first.stdout, saved.read_bytes()) == (second.stdout, again.read_bytes())


def test_a_saved_scenario_applies_to_another_run_of_the_job(tmp_path):
    saved = tmp_path / "scenario.json"
    today = simulate(SKEWED, "--apply", "all", "--save-scenario", saved)
    tomorrow = simulate(Log("skew-join-hot-user").stretch(2).save(tmp_path), "--scenario", saved)
    assert tomorrow["applied"] == today["applied"] != []
    assert tomorrow["saving_ms"] == pytest.approx(2 * today["saving_ms"], rel=0.2)
    mended = simulate(log("skew-join-hot-user", "fixed"), "--scenario", saved)
    assert mended["saving_ms"] == 0 and "does not have finding" in mended["caveats"][0]


def test_a_version_1_scenario_is_still_read():
    path = ROOT / "tests/compat/v1/scenario.json"
    result = simulate(CHAIN, "--scenario", path)
    assert result["scenario"] == json.loads(path.read_text())
    assert (result["executors"], result["executor_cores"]) == (2, 4) and result["saving_ms"] > 0


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("{", "not a usable scenario"),
        ('{"scenario_version": 2}', "version 1 only"),
        ('{"scenario_version": 1, "executers": 2}', "executers"),
        ('{"scenario_version": 1, "executors": 0}', "whole numbers"),
        ('{"scenario_version": 1, "effects": [{"kind": "wish"}]}', "no effect"),
        ('{"scenario_version": "1"}', '"scenario_version" must be a number'),
        ('{"scenario_version": 1, "scale_input": "2"}', '"scale_input" must be a number'),
        ('{"scenario_version": 1, "apply": [123456789012]}', '"apply" must be in quotes'),
        ('{"scenario_version": 1, "effects": [{}]}', 'needs a "kind"'),
    ],
)
def test_a_bad_scenario_is_refused_with_its_name(tmp_path, text, complaint):
    path = tmp_path / "bad.json"
    path.write_text(text)
    message = run("simulate", CHAIN, "--scenario", path, status=2).stderr
    assert "bad.json" in message and complaint in message


def test_cost_is_what_is_held_at_the_configured_prices(tmp_path):
    config = tmp_path / "afterglow.toml"
    config.write_text('[cost]\ncore_hour = 100\ngib_hour = 10\ncurrency = "EUR"\n')
    (held,) = query(EXECUTORS, "SELECT * FROM application")
    cost = simulate(EXECUTORS, "--config", config)["cost"]
    assert cost["core_hours"] == pytest.approx(held["held_core_ms"] / 3.6e6, rel=0.02)
    gib_a_core = held["container_bytes"] / 2**30 / held["executor_cores"]
    assert cost["gib_hours"] == pytest.approx(gib_a_core * cost["core_hours"], rel=0.001)
    money = pytest.approx(100 * cost["core_hours"] + 10 * cost["gib_hours"], rel=0.001)
    assert (cost["money"], cost["currency"]) == (money, "EUR")
    assert simulate(EXECUTORS)["cost"]["money"] is None


def test_a_failed_run_gets_no_saving():
    source = log("failure-python-exception")
    result = simulate(source, "--executor-cores", 8)
    check_schema(result, "simulate")
    assert result["saving_ms"] is None and "failed" in result["caveats"][0]
    assert "saves" not in run("simulate", source, "--executor-cores", 8).stdout


def test_a_cut_log_says_what_is_left_out(tmp_path):
    result = simulate(Log(CHAIN).cut(5000).save(tmp_path), "--executor-cores", 12)
    assert any("leave out" in caveat for caveat in result["caveats"])


@needs_corpus
def test_the_corpus_replays_as_it_ran():
    logs, stages = [], []
    for source in sorted((CORPUS / "eventlogs").iterdir()):
        if source.name == "empty_eventlog":
            continue
        result = simulate(source, "--sweep")
        if not result["input"]["complete"] or not result["stages"]:
            continue
        logs.append(abs(result["replayed_busy_ms"] / result["observed_busy_ms"] - 1))
        sql = """SELECT stage_id, s.attempt_id, completion_time - start_time AS end_ms
                 FROM stages s, application"""
        ends = {(s["stage_id"], s["attempt_id"]): s["end_ms"] for s in result["stages"]}
        for real in query(source, sql):
            end = ends.get((real["stage_id"], real["attempt_id"]), 0)
            stages.append(abs(end - real["end_ms"]) / result["observed_ms"])
    for name, errors in (("logs", logs), ("stages", stages)):
        close = sum(error <= 0.02 for error in errors)
        print(f"{close} of {len(errors)} {name} are within 2%; the worst is {max(errors):.1%} off")
        assert close >= 0.9 * len(errors) > 20


def test_a_scenario_is_not_saved_to_a_file_called_dash(tmp_path):
    done = run("simulate", CHAIN, "--save-scenario", "-", status=2, cwd=tmp_path)
    assert "name of a file" in done.stderr and not list(tmp_path.iterdir())
