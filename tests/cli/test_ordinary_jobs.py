"""What an owner reads before and after patching the lab's ordinary pipelines."""

import pytest
import tomllib
from harness import TESTDATA, run, run_json
from log_editor import Log

LOGS = TESTDATA / "unplanted/logs"
PIPELINES = sorted(path.name.split(".")[0] for path in LOGS.glob("*.patched.zstd"))
# The same jobs, written in other ways. A comment such as `@udf.python-row` marks each right line.
STYLES = sorted((TESTDATA / "patching/styles").glob("*/*"))
# The DataFrame to cache, the write to read back or the session; the reference changes others.
OTHER_LINES = {
    "meter_billing": 13,
    "churn_features": 55,
    "clickstream_sessions": 39,
    "finance_marts": 21,
}


def with_source(command, job, *flags):
    source = TESTDATA / f"unplanted/pipelines/{job}/job"
    return run_json(command, LOGS / f"{job}.zstd", "--source", source, *flags)


def test_work_that_several_fixes_remove_is_saved_once():
    patch = with_source("fix", "finance_marts", "--conditional")
    savings = [f["fix"]["saving"]["wall_ms"] for f in patch["fixes"] if f["status"] == "patched"]
    assert max(savings) <= patch["saving"]["wall_ms"] < 0.8 * sum(savings)
    assert with_source("fix", "finance_marts")["saving"] is None


def test_a_repartition_is_found_where_spark_moved_a_join_below_it():
    findings = with_source("diagnose", "clickstream_sessions")["findings"]
    (finding,) = (each for each in findings if each["rule"] == "plan.redundant-shuffle")
    assert ".repartition(16)" in finding["location"]["text"]
    assert "gid" not in finding["message"] and "first()" not in finding["fixes"][0]["condition"]
    diff = with_source("fix", "clickstream_sessions", "--conditional")["diff"]
    assert '+    events = spark.read.parquet(f"{DATA}/events")\n' in diff


def test_distinct_counts_of_a_dataframe_become_sets():
    diff = with_source("fix", "clickstream_sessions", "--conditional")["diff"]
    assert '+    F.size(F.collect_set("page")).cast("long").alias("pages"),\n' in diff


def test_a_batch_of_a_stream_is_not_cached_in_sql():
    findings = with_source("diagnose", "payments_stream")["findings"]
    (fix,) = (each["fixes"][0] for each in findings if each["rule"] == "cache.repeated-work")
    assert "df.cache()" in fix["code"] and not fix.get("other_code")


def test_a_filter_passes_an_aggregate_that_renames_its_key():
    source = TESTDATA / "unplanted/queries/jewelry_cover/job"
    diff = run_json("fix", LOGS / "jewelry_cover.zstd", "--source", source)["diff"]
    assert "ON inventory.inv_item_sk = item_keys.i_item_sk" in diff
    assert "ON catalog_sales.cs_item_sk = item_keys.i_item_sk" in diff


def test_a_cache_that_keeps_tiny_partitions_gets_the_setting_that_acts_on_it():
    finding = with_source("diagnose", "meter_billing")["findings"][0]
    assert (finding["rule"], finding["severity"]) == ("partitioning.tiny-tasks", "critical")
    assert [fix["conf"] for fix in finding["fixes"]] == [
        {"spark.sql.optimizer.canChangeCachedPlanOutputPartitioning": "true"}
    ]


def test_a_model_is_read_back_where_its_driver_writes_it():
    fixes = with_source("fix", "marketing_attribution", "--conditional")["fixes"]
    (fix,) = (each for each in fixes if each["rule"] == "cache.recomputed-write")
    assert (fix["status"], fix["location"]["text"][:11]) == ("patched", "model.write")


@pytest.mark.parametrize("job", PIPELINES)
def test_each_warning_has_a_line_that_the_reference_changes(job):
    flaws = tomllib.loads((TESTDATA / f"unplanted/pipelines/{job}/flaws.toml").read_text())["flaw"]
    right = {
        (flaw["file"], line)
        for flaw in flaws
        for line in range(flaw["lines"][0], flaw["lines"][1] + 1)
    }
    for finding in with_source("diagnose", job)["findings"]:
        if finding["severity"] != "info":
            place = finding["location"]
            assert place, finding["rule"]
            assert (place["file"], place["line"]) in right | {("main.py", OTHER_LINES.get(job))}


@pytest.mark.parametrize("style", STYLES, ids=lambda style: style.name)
def test_the_line_is_found_however_the_job_is_written(style):
    job = style.parent.name
    models = TESTDATA / f"unplanted/pipelines/{job}/job/models"
    sources = ["--source", style, *(["--source", models] if models.exists() else [])]
    findings = run_json("diagnose", LOGS / f"{job}.zstd", *sources)["findings"]
    warnings = [finding for finding in findings if finding["severity"] != "info"]
    assert warnings
    for finding in warnings:
        assert f"@{finding['rule']}" in (finding["location"] or {}).get("text", ""), finding["rule"]


def test_a_fix_that_is_partly_done_says_so():
    fixes = with_source("fix", "crm_ingest", "--conditional")["fixes"]
    (fix,) = (each for each in fixes if each["partial"])
    assert fix["rule"] == "driver.logged-counts" and "isEmpty" in fix["reason"]
    source = TESTDATA / "unplanted/pipelines/crm_ingest/job"
    text = run("fix", LOGS / "crm_ingest.zstd", "--source", source, "--conditional").stderr
    assert "Partly done  driver.logged-counts" in text and "Expect less" in text


def test_a_batch_is_cached_where_its_logged_count_is_deleted():
    diff = with_source("fix", "payments_stream", "--conditional")["diff"]
    assert '-    print(f"batch' in diff and "+    batch.persist()" in diff


@pytest.mark.parametrize("job", ["finance_marts", "orders_etl"])
def test_a_run_without_its_logged_counts_did_not_stop_early(job):
    result = run_json("compare", LOGS / f"{job}.zstd", LOGS / f"{job}.patched.zstd")
    assert " faster (" in result["summary"] and result["caveats"] == []


def test_silence_names_the_step_for_which_no_fix_is_known():
    verdict = run_json("diagnose", LOGS / "churn_features.patched.zstd")["verdict"]
    assert verdict.startswith("No fix is known.") and "the aggregate by customer_id" in verdict


def test_silence_names_a_start_up_that_is_most_of_the_run(tmp_path):
    log = Log("healthy-cache-reused", "run").pause(1, 120_000)
    assert "Starting up takes" in run_json("diagnose", log.save(tmp_path))["verdict"]


def test_a_short_run_earns_a_warning_unless_the_config_sets_a_floor(tmp_path):
    log = Log("pruning-filter-above-cache")
    saving = run_json("diagnose", log.save(tmp_path))["findings"][0]["saving"]["wall_ms"]
    short = log.stretch(1500 / saving).save(tmp_path)
    (tmp_path / "floor.toml").write_text('[findings]\nleast_saving = "2s"\n')
    first, floored = (
        run_json("diagnose", short, *flags)["findings"][0]
        for flags in ([], ["--config", tmp_path / "floor.toml"])
    )
    assert 1000 < first["saving"]["wall_ms"] < 2000
    assert first["severity"] != "info" and floored["severity"] == "info"


def test_numbered_models_are_found_behind_views_with_a_prefix():
    diff = with_source("fix", "marketing_attribution", "--conditional")["diff"]
    assert 'spark.catalog.cacheTable("stg_touches")' in diff


def test_a_setting_is_placed_where_the_job_sets_it():
    findings = with_source("diagnose", "payments_stream")["findings"]
    (finding,) = (each for each in findings if each["rule"] == "streaming.state-partitions")
    assert "spark.sql.shuffle.partitions" in finding["location"]["text"]
