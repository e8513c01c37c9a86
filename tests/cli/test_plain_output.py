"""What a newcomer needs from the printed text: the problem, the next step, and no riddles."""

import re

from harness import CORPUS, TESTDATA, findings, needs_corpus, run, run_json
from log_editor import Log

JOBS = TESTDATA / "unplanted"
BEFORE, AFTER = JOBS / "logs/churn_features.zstd", JOBS / "logs/churn_features.patched.zstd"


def unwrapped(text):
    return " ".join(text.split())


def verdict(name):
    return run_json("diagnose", CORPUS / "eventlogs" / name)["verdict"]


def test_the_words_after_the_savings_are_explained():
    text = unwrapped(run("diagnose", BEFORE).stdout)
    assert '"Modelled" comes from' in text and '"Assumed" rests on' in text
    assert '"Measured"' not in text


@needs_corpus
def test_a_session_is_told_of_its_idle_time_and_of_the_stage_to_profile():
    said = verdict("job_spark_shell")
    assert "of the time in jobs goes to the job's own RDD code" in said
    assert "Profile it, starting with stage" in said
    assert "of its 13.3 min. To free its executors" in said
    assert "interactive" not in verdict("db_sim_eventlog")


@needs_corpus
def test_a_finding_without_a_saving_is_not_called_a_small_gain():
    said = verdict("local-1596020211915")
    assert "keeps its checkpoint in a temporary folder" in said and "small gains" not in said


def test_much_garbage_collection_is_not_called_normal(tmp_path):
    def says_normal(path):
        return "gc" in {line["topic"] for line in run_json("diagnose", path)["healthy"]}

    edited = Log("healthy-full-scans", "run")
    assert says_normal(edited.set_metric("JVM GC Time", 0).save(tmp_path, "none"))
    for task in edited.tasks()[1:]:
        task["Task Metrics"]["JVM GC Time"] = task["Task Metrics"]["Executor Run Time"] // 2
    assert not says_normal(edited.save(tmp_path))


def test_fix_says_that_conditional_fixes_are_waiting():
    said = run("fix", BEFORE, "--source", JOBS / "pipelines/churn_features/job").stderr
    assert said.endswith("Add --conditional to take the 3 fixes that have a condition.\n")


def test_the_gate_tells_writes_apart_and_says_a_repeated_change_once():
    for form in ("text", "markdown"):
        text = unwrapped(run("gate", "--baseline", BEFORE, AFTER, "--format", form).stdout)
        assert text.count("which writes") == 2
        assert text.count("now broadcasts payments") == text.count("(in 4 places)") == 2


def test_the_steps_to_a_new_checkpoint_are_not_cut():
    (finding,) = findings(JOBS / "logs/payments_stream.zstd", "streaming.state-partitions")
    assert finding["fixes"][0]["condition"].endswith("and only then stop the old query.")


def test_a_warning_that_is_not_shown_in_full_still_has_its_fix():
    log = JOBS / "logs/payments_stream.zstd"
    warnings = [one for one in run_json("diagnose", log)["findings"] if one["severity"] != "info"]
    text = unwrapped(run("diagnose", log).stdout)
    assert len(warnings) > 3
    assert all(f"Fix: {one['fixes'][0]['summary']}" in text for one in warnings)


def test_the_stage_of_a_long_label_stays_on_one_line():
    text = run("diagnose", JOBS / "logs/fleet_trips.zstd").stdout
    assert re.search(r"^ +\(stage \d+\)$", text, re.MULTILINE)


@needs_corpus
def test_the_times_of_cluster_sizes_have_one_unit():
    text = run("diagnose", CORPUS / "eventlogs/job_spark_shell").stdout
    table = text.partition("CLUSTER SIZE")[2].partition("\n\n")[0]
    assert set(re.findall(r"\d (ms|s|min|h) ", table)) == {"min"}


@needs_corpus
def test_a_cut_log_without_a_warning_has_a_next_step():
    said = verdict("app-20231025121456-0004-eventLog-running-incomplete")
    assert "Try again with a whole log, once the application has ended." in said


def test_baseline_says_what_to_do_with_its_file(tmp_path):
    assert "commit it" in run("baseline", BEFORE, "--output", tmp_path / "baseline.json").stderr
    assert run("baseline", BEFORE).stderr == ""


def test_the_gate_names_the_tables_of_a_count_and_of_a_lost_cache():
    cached, plain = JOBS / "logs/fleet_trips.patched.zstd", JOBS / "logs/fleet_trips.zstd"
    text = unwrapped(run("gate", "--baseline", cached, plain, status=1).stdout)
    assert "count at <unknown>, which reads pings, vehicles and zones" in text
    assert "Data from pings and vehicles is no longer cached" in text


def test_compare_pairs_the_writes_of_a_table_whose_plan_is_new():
    before, after = JOBS / "logs/orders_etl.zstd", JOBS / "logs/orders_etl.patched.zstd"
    text = run("compare", before, after).stdout
    assert re.search(r"4\.0 s +\d\.\d s +-\d\.\d s +write of monthly_sales", text)
    assert 'computes "write of customer_value" and "write of monthly_sales" in' in unwrapped(text)


def test_the_gate_does_not_list_more_columns_than_it_counts(tmp_path):
    def dump(folder, columns):
        names = ",".join(f"{name}#{i}" for i, name in enumerate(columns))
        schema = ",".join(f"{name}:int" for name in columns)
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "q.txt").write_text(
            f"== Physical Plan ==\nFileScan parquet shop.sales[{names}] Batched: true, "
            f"Format: Parquet, PushedFilters: [], ReadSchema: struct<{schema}>\n"
        )
        return tmp_path / folder

    before = dump("before", "ab")
    added = unwrapped(run("gate", "--baseline", before, dump("added", "abcd")).stdout)
    assert "2 more columns: c and d" in added
    swapped = unwrapped(run("gate", "--baseline", before, dump("swapped", "acd")).stdout)
    assert "1 more column in total; it now also has c and d" in swapped


def test_the_gate_does_not_take_a_stored_join_for_a_renamed_table():
    before, after = JOBS / "logs/orders_etl.zstd", JOBS / "logs/orders_etl.patched.zstd"
    text = unwrapped(run("gate", "--baseline", before, after).stdout)
    assert text.count("fact_sales is now read too") == 2 and "more columns" not in text


def test_a_key_that_the_job_casts_itself_is_not_called_text():
    assert findings(JOBS / "logs/orders_etl.patched.zstd", "plan.join-key-cast") == []


def test_tune_names_the_other_goal_when_speed_costs_much():
    log = JOBS / "logs/orders_etl.zstd"
    assert "add --goal cost" in unwrapped(run("tune", log).stdout)
    assert "add --goal cost" not in unwrapped(run("tune", log, "--goal", "cost").stdout)


@needs_corpus
def test_a_straggler_that_holds_the_run_is_the_verdict():
    said = verdict("multiple_attempts/attempt_1_eventlog.zstd")
    assert said.startswith("One task of stage 3 ran for 18.3 s") and "43% of the run" in said


@needs_corpus
def test_a_log_that_lost_its_settings_still_shows_dynamic_allocation():
    log = CORPUS / "eventlogs/malformed_json_eventlog.zstd"
    assert all(one["severity"] == "info" for one in run_json("diagnose", log)["findings"])
