"""The `plan` and `udf` rules."""

import json

import lab_cases
import pytest
from harness import CORPUS, findings, needs_corpus, run_json
from log_editor import Log
from plan_cases import advice, code, found, found_in_dump, log, on_both_versions, plans

ARROW = "spark.sql.execution.pythonUDF.arrow.enabled"


@pytest.mark.parametrize(
    ("case", "rule"),
    [
        ("plan-exploding-join", "plan.exploding-join"),
        ("plan-repeated-scan", "plan.repeated-scan"),
        ("udf-row-at-a-time", "udf.python-row"),
    ],
)
def test_the_planted_problem_leads_and_its_fix_ends_it(case, rule):
    first = run_json("diagnose", lab_cases.log(case))["findings"][0]
    assert first["rule"] == rule and first["severity"] != "info"
    assert set(first["stage_ids"]) & set(lab_cases.planted(case)["stage_ids"])
    assert findings(lab_cases.log(case, "fixed"), rule) == []


@on_both_versions
@pytest.mark.parametrize(
    ("name", "rule", "fix"),
    [
        ("explode then distinct", "exploding-join", 'products.select("brand_id").distinct()'),
        ("explode then sum", "exploding-join", "sum(product_id) AS _sum1"),
        ("explode then join", "exploding-join", "later join on product_id = store_id"),
        ("scalar subqueries", "repeated-scan", "count(CASE WHEN quantity = 3 THEN 1 END)"),
        ("cross joined sums", "repeated-scan", "sum(CASE WHEN quantity = 4 THEN amount END)"),
        ("union of filters", "repeated-scan", 'groupBy("store_id")'),
        (
            "distinct counts",
            "repeated-scan",
            "each with its own condition",
        ),
        ("repartition then group", "redundant-shuffle", "Remove repartition(6)"),
        ("sort then window", "redundant-shuffle", 'Remove orderBy("sale_id")'),
        ("left join unused", "unused-join", "Delete the join to products"),
        ("large join sum", "bucketing", 'bucketBy(4, "sale_id")'),
        ("key cast", "join-key-cast", 'F.col("store_code").cast("bigint")'),
        ("rdd round trip", "rdd-round-trip", "instead of df.rdd.map"),
        ("group by key", "group-by-key", "reduceByKey"),
    ],
)
def test_fires(version, name, rule, fix):
    assert fix in advice(found(version, name)[f"plan.{rule}"])


@on_both_versions
@pytest.mark.parametrize(
    "name",
    [
        "broadcast done",
        "full outer",
        "union of partitions",
        "reused exchange",
        "repartition by the key",
        "repartition one task",
        "sort for output",
        "partitions all kept",
        "key widened",
        "reduce by key",
    ],
)
def test_quiet(version, name):
    assert [rule for rule in found(version, name) if rule.startswith("plan.")] == []


def test_totals_can_be_taken_before_a_join_that_cannot_broadcast(tmp_path):
    config = tmp_path / "afterglow.toml"
    config.write_text('version = 1\n[rules."broadcast.missed"]\nparams = { max_bytes = 0 }\n')
    (finding,) = findings(log("4.1"), "plan.late-aggregation", "--config", config)
    assert '"aggregate after join"' in finding["where"]
    assert "sum(amount) AS _sum1" in code(finding) and "sum(l._sum1)" in code(finding)
    assert finding["fixes"][0]["safety"] == "safe"


@pytest.mark.parametrize(
    ("function", "fix"),
    [
        ("partial_first(", "Keep one row of products for each brand_id"),
        ("partial_stddev(", "Reduce products to one row for each brand_id"),
    ],
)
def test_other_aggregates_after_an_exploding_join(tmp_path, function, fix):
    edited = Log(log("3.5"))
    (start,) = (
        e for e in edited.all("SQLExecutionStart") if e["description"] == "explode then sum"
    )
    text = json.dumps(start["sparkPlanInfo"]).replace("partial_sum(", function)
    start["sparkPlanInfo"] = json.loads(text)
    (finding,) = findings(
        edited.save(tmp_path), "plan.exploding-join", "--sql", start["executionId"]
    )
    assert fix in advice(finding) and finding["fixes"][0]["safety"] == "sketch"


def test_an_aggregate_after_a_join_on_unique_keys_is_fine():
    assert "plan.late-aggregation" not in found("4.1", "large join sum")


def test_a_table_that_is_shuffled_once_needs_no_buckets():
    assert findings(lab_cases.log("healthy-full-outer-join", "run"), "plan.bucketing") == []


@on_both_versions
def test_only_a_row_at_a_time_udf_is_reported(version):
    assert "pandas_udf" in code(found(version, "row udf")["udf.python-row"])
    assert "udf.python-row" not in found(version, "pandas udf")
    assert "udf.python-row" not in found(version, "whole rows to pandas")


@pytest.mark.parametrize(("version", "offered"), [("3.5.1", True), ("3.3.2", False)])
def test_arrow_is_offered_where_spark_has_it(tmp_path, version, offered):
    edited = Log("udf-row-at-a-time").set_version(version)
    fixes = lab_cases.only(edited.save(tmp_path), "udf.python-row")["fixes"]
    assert any(ARROW in fix["conf"] for fix in fixes) == offered


def test_a_dump_gets_findings_without_savings():
    finding = found_in_dump(plans("3.5", "simple")["row udf"])["udf.python-row"]
    assert (finding["severity"], finding["saving"]) == ("warning", None)


@needs_corpus
@pytest.mark.parametrize(
    "source", ["eventlogs/nds_q88_photon_db_13_3.zstd", "plans/log-photon-nds-q88.txt"]
)
def test_eight_scans_on_photon_become_one(source):
    first = run_json("diagnose", CORPUS / source)["findings"][0]
    assert first["message"] == "store_sales is scanned 8 times in one query"
    assert first["fixes"][0]["summary"].startswith(
        "Compute the aggregates of all 8 scans in one scan"
    )
    # Photon tests these in its scans, and the log cuts them: a rewrite must not drop them.
    assert first["fixes"][0]["safety"] == "sketch" or "hd_vehicle_count" in code(first)
