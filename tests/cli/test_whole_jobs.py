"""Findings and patches that span the actions of a job, on the logs of testdata/whole_jobs."""

import ast
import functools
import shutil

import pytest
from harness import BINARY, CASES, TESTDATA, findings, needs_cases, query, run_json
from log_editor import Log
from whole_jobs.fixes import CONFIG, HERE, JOB_ACTIONS, JOBS, fix, log_of


@functools.cache
def patch_of(job):
    return fix(BINARY, job, HERE / "jobs" / job)


def changed(job, tmp_path, old, new):
    """The patch of a job whose source differs a little from what ran."""
    source = shutil.copytree(HERE / "jobs" / job, tmp_path / job)
    (main,) = source.glob("[Mm]ain.*")
    assert old in main.read_text()
    main.write_text(main.read_text().replace(old, new))
    return fix(BINARY, job, source)


def reasons(patch, rule):
    return " ".join(each["reason"] for each in patch["fixes"] if each["rule"] == rule)


@pytest.mark.parametrize("job", JOBS)
def test_each_patch_is_the_one_that_gave_the_same_rows_on_real_spark(job):
    assert patch_of(job)["diff"] == (HERE / "diffs" / f"{job}.diff").read_text()


def test_every_action_of_a_job_has_been_patched_and_run():
    taken = [each for job in JOBS for each in patch_of(job)["fixes"] if each["status"] == "patched"]
    kinds = {each["fix"]["action"]["kind"] for each in taken}
    assert kinds >= JOB_ACTIONS | {"persist", "remove_cache", "remove_shuffle"}


@pytest.mark.parametrize("job", JOBS)
def test_a_second_call_changes_nothing(job, tmp_path):
    source = shutil.copytree(HERE / "jobs" / job, tmp_path / job)
    first = fix(BINARY, job, source, "--write")
    again = fix(BINARY, job, source)
    taken = {each["finding_id"] for each in first["fixes"] if each["status"] == "patched"}
    assert taken
    assert not taken & {
        each["finding_id"] for each in again["fixes"] if each["status"] == "patched"
    }


def test_a_count_that_decides_something_stays(tmp_path):
    patch = changed("etl", tmp_path, "total == 0", "total < 100")
    assert "-known = customers.count()" in patch["diff"] and "-total =" not in patch["diff"]
    assert "uses it for more than logging" in reasons(patch, "driver.logged-counts")


@pytest.mark.parametrize(
    ("job", "old", "new", "rule", "reason"),
    [
        (
            "joins",
            '(customers, "customer_id")',
            '(customers, "customer_id", "left")',
            "custom.early-filter",
            "not an inner join",
        ),
        (
            "joins",
            "swedish = swedish.filter",
            'COUNTRY = "SE"\nswedish = swedish.filter',
            "custom.early-filter",
            "cannot be copied",
        ),
        (
            "joins",
            "swedish = swedish.filter",
            "swedish.show()\nswedish = swedish.filter",
            "custom.early-filter",
            "cannot be copied",
        ),
        (
            "joins",
            'banded = orders.join(bands, in_band, "left").select(orders.order_id, bands.band)\n'
            "banded.write",
            'if OUT: orders.join(bands, in_band, "left").write',
            "broadcast.nested-loop",
            "needs a new statement before the join",
        ),
        (
            "models",
            "AS SELECT * FROM notes",
            "AS SELECT * FROM notes WHERE TRUE",
            "cache.recomputed-write",
            "AS SELECT * FROM a view",
        ),
        (
            "etl",
            'save(sales, "sales"',
            'if OUT: save(sales, "sales"',
            "cache.recomputed-write",
            "a statement of its own",
        ),
        (
            "features",
            "    missing = ",
            "    if column: scaled = scaled.dropna()\n    missing = ",
            "driver.totals-in-loop",
            "changes scaled",
        ),
        (
            "features",
            "scaled = orders\n",
            "scaled = orders\nCOLUMNS = (name for name in COLUMNS)\n",
            "driver.totals-in-loop",
            "a simple list",
        ),
        (
            "rdds",
            "\n\n    val named = orders",
            "\n    if (out.nonEmpty)\n    named = orders",
            "broadcast.rdd-join",
            "no safe place",
        ),
    ],
)
def test_a_patch_that_the_code_does_not_prove_is_refused(job, old, new, rule, reason, tmp_path):
    assert reason not in reasons(patch_of(job), rule)
    assert reason in reasons(changed(job, tmp_path, old, new), rule)


def written(job, tmp_path, old, new):
    """The main file of such a job, after --write."""
    changed(job, tmp_path, old, new)
    fix(BINARY, job, tmp_path / job, "--write")
    (main,) = (tmp_path / job).glob("[Mm]ain.*")
    return main.read_text()


def test_a_block_that_loses_all_its_statements_keeps_a_pass(tmp_path):
    logs = 'if DATA:\n    print(orders.count())\n    print("sales:", total)\nif total == 0:'
    code = written("etl", tmp_path, "if total == 0:", logs)
    assert "if DATA:\n    pass\nif total_is_zero:" in code
    ast.parse(code)


def test_a_number_with_an_exponent_stays_whole(tmp_path):
    code = written("udfs", tmp_path, "int(cents / 7)", "int(cents * 1.5e-2)")
    assert "(cents * 1.5e-2)" in code
    ast.parse(code)


def test_a_flag_that_may_be_none_is_not_negated(tmp_path):
    body = "flag = None if note is None else note in SHORT\n    return not flag"
    patch = changed("udfs", tmp_path, "return note not in SHORT", body)
    assert "-def is_listed" not in patch["diff"] and "-def band" in patch["diff"]


def test_the_last_expression_of_a_scala_function_keeps_its_value(tmp_path):
    (tmp_path / "Main.scala").write_text(
        "object Main {\n"
        "  def unique(rows: DataFrame): DataFrame = {\n"
        '    rows.dropDuplicates("customer_id")\n'
        "  }\n"
        '  val people = unique(spark.read.parquet(s"$data/customers"))\n'
        '  people.orderBy("since").write.parquet(s"$out/people")\n'
        "}\n"
    )
    fix(BINARY, "etl", tmp_path, "--write")
    assert "= {\n    rows\n  }\n" in (tmp_path / "Main.scala").read_text()


def test_a_python_function_that_stays_says_why():
    assert "knows no built-in function" in reasons(patch_of("udfs"), "udf.python-row")


def test_a_count_that_is_also_stored_stays(tmp_path):
    patch = changed("etl", tmp_path, "sales = log_count", "LIMITS = [known]\nsales = log_count")
    assert "-known = customers.count()" not in patch["diff"]


def test_a_path_that_may_change_is_not_read_back(tmp_path):
    patch = changed("rdds", tmp_path, 's"$out/spend"', 'stamped(s"$out/spend")')
    assert "spendStored" not in patch["diff"]


def test_a_function_with_other_calls_is_left_alone():
    statuses = [
        each["status"] for each in patch_of("udfs")["fixes"] if each["rule"] == "udf.python-row"
    ]
    assert sorted(statuses) == ["not_patched", "patched"]
    assert "-def backwards" not in patch_of("udfs")["diff"]


def test_a_median_keeps_its_group_by_key():
    assert "needs all the values" in reasons(patch_of("rdds"), "plan.group-by-key")


def test_totals_stay_in_a_loop_that_drops_rows(tmp_path):
    patch = changed(
        "features", tmp_path, "scaled = scaled.withColumn", "scaled = scaled.dropna().withColumn"
    )
    assert "changes scaled inside the loop" in reasons(patch, "driver.totals-in-loop")


def test_a_nested_column_that_no_plan_shows_blocks_the_schema(tmp_path):
    patch = changed("etl", tmp_path, '"cents", "note")', '"cents", "note", "buyer.email")')
    assert "the log does not show its type" in reasons(patch, "driver.schema-inference")


def test_a_distinct_that_removes_rows_is_not_reported():
    log = log_of("etl")
    steps = query(log, "SELECT keys, input_rows > output_rows AS removes FROM distincts")
    reported = {f["evidence"]["keys"] for f in findings(log, "plan.needless-distinct", *CONFIG)}
    assert {step["removes"] for step in steps} == {0, 1}
    assert reported == {step["keys"] for step in steps if not step["removes"]}


@pytest.mark.parametrize("language", ["pyspark", "scala", "sql"])
def test_reading_back_is_printed_in_each_language(language):
    found = findings(log_of("etl"), "cache.recomputed-write", *CONFIG, "--language", language)
    fixes = [finding["fixes"][0] for finding in found if finding["evidence"]["name"] == "sales"]
    assert [(each["language"], "/out/sales" in each["code"]) for each in fixes] == [
        (language, True)
    ]


@pytest.mark.parametrize(
    ("job", "lines"),
    [
        ("finance_marts", ["+UNION ALL", '-        print(f"{name}: {model.count()} rows")']),
        ("orders_etl", ["+sales = sales.sparkSession.read", '-print("orders read:"', "-@F.udf"]),
    ],
)
def test_a_pipeline_of_real_size_is_patched_with_no_flag_but_conditional(job, lines):
    log = TESTDATA / f"examples/inputs/{job}.zstd"
    source = TESTDATA / f"unplanted/pipelines/{job}/job"
    diff = run_json("fix", log, "--source", source, "--conditional")["diff"]
    assert [line for line in lines if line not in diff] == []
    assert ".cache()" not in diff and 'hint("merge")' not in diff


@needs_cases
@pytest.mark.parametrize(
    ("job", "rules"),
    [
        ("etl_v1", {"driver.logged-counts", "cache.recomputed-write", "plan.needless-distinct"}),
        ("sql_v0", {"plan.needless-distinct"}),
    ],
)
def test_the_ordinary_jobs_get_their_large_gains(job, rules):
    found = run_json("diagnose", CASES / f"jobs/{job}.zstd")["findings"]
    assert rules <= {finding["rule"] for finding in found if finding["severity"] != "info"}
    assert "driver.gap" not in {finding["rule"] for finding in found}


def test_silence_is_not_claimed_for_a_python_function_that_holds_the_time(tmp_path):
    edited = Log("healthy-vectorised-udf", "run").stretch(20).set_metric("Executor CPU Time", 1)
    verdict = run_json("diagnose", edited.save(tmp_path))["verdict"]
    assert verdict.startswith("No fix is known.") and "the Python function" in verdict


@needs_cases
def test_small_findings_with_one_fix_are_priced_together():
    found = findings(CASES / "jobs/etl_v1.zstd", "broadcast.late")
    codes = [finding["fixes"][0]["code"] for finding in found]
    assert len(set(codes)) == len(codes)
    assert any("The same fix applies in" in line for each in found for line in each["details"])


@needs_cases
def test_the_start_of_the_metastore_is_named():
    parts = run_json("diagnose", CASES / "jobs/sql_v0.zstd")["time"]
    assert any("Hive metastore" in part["label"] for part in parts)
