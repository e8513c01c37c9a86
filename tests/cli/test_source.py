"""--source finds a finding's line, and afterglow fix patches it."""

import json
import random
import shutil

import pytest
from harness import CASES, TESTDATA, check_schema, needs_cases, run, run_json
from patching_jobs import (
    HOME,
    JOBS,
    PROBES,
    contents,
    copy_of,
    fix,
    fix_flags,
    git_apply,
    grade,
    log_of,
    probe,
)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def reasons(result):
    return " ".join(outcome["reason"] for outcome in result["fixes"])


@pytest.mark.parametrize("job", JOBS)
def test_every_finding_has_its_marked_line(job):
    grades = grade(job)
    assert grades["right"] and grades["wrong"] == [] and grades["none"] == []


@pytest.mark.parametrize("job", JOBS)
def test_the_diff_is_the_one_that_real_spark_ran(job):
    assert fix(job, HOME / "jobs" / job)["diff"] == (HOME / "diffs" / f"{job}.diff").read_text()


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("windows", [False, True])
def test_git_apply_and_write_agree_and_a_second_run_changes_nothing(job, windows, tmp_path):
    applied, written = copy_of(job, tmp_path / "a"), copy_of(job, tmp_path / "b")
    for path in [*applied.rglob("*.*"), *written.rglob("*.*")]:
        path.chmod(0o750)
        if windows:
            text = path.read_bytes().rstrip().replace(b"\n", b"\r\n")
            path.write_bytes(b"\xef\xbb\xbf" + text)
    before = contents(applied)
    flags = [*fix_flags(job, applied), "--conditional"]
    run(*flags)
    assert contents(applied) == before
    git_apply(flags, applied)
    check_schema(fix(job, written, "--write"), "fix")
    assert contents(applied) == contents(written) != before
    for path in written.rglob("*.*"):
        assert path.stat().st_mode & 0o777 == 0o750
        assert path.read_bytes().count(b"\r\n") == (
            path.read_bytes().count(b"\n") if windows else 0
        )
    assert fix(job, written)["diff"] == ""


def test_each_format_shows_the_place():
    source = HOME / "jobs/marts"
    flags = ["diagnose", log_of("marts"), "--all", "--source", source, *PROBES]
    line = "JOIN shop.products AS p ON f.product_id = p.product_id"
    for form in ("text", "markdown"):
        shown = run(*flags, "--format", form).stdout.replace("\\_", "_")
        assert "2_funnel.sql:5" in shown and line in shown
    assert line in run(*flags, "--format", "html").stdout
    check_schema(run_json(*flags), "diagnose")
    results = json.loads(run(*flags, "--format", "sarif").stdout)["runs"][0]["results"]
    places = [result["locations"][0]["physicalLocation"] for result in results]
    assert any(
        place["artifactLocation"]["uri"].endswith("marts/2_funnel.sql")
        and place["region"]["startLine"] == 5
        and line in place["region"]["snippet"]["text"]
        for place in places
    )
    plain = run_json("diagnose", log_of("marts"), "--all", *PROBES)["findings"]
    assert {finding["location"] for finding in plain} == {None}


def test_a_copy_of_a_model_gives_candidates_and_no_patch(tmp_path):
    source = copy_of("marts", tmp_path)
    shutil.copy(source / "3_spend.sql", source / "3_spend_old.sql")
    (window,) = [f for f in probe("marts", source) if f["message"] == "window:"]
    assert window["location"] is None
    assert [place["file"] for place in window["location_candidates"]] == [
        "3_spend.sql",
        "3_spend_old.sql",
    ]
    result = fix("marts", source)
    assert "3_spend" not in result["diff"] and "More than one query" in reasons(result)


def test_the_source_of_another_job_gets_no_line_and_no_patch():
    for job in JOBS:
        other = HOME / "jobs" / ("marts" if job != "marts" else "orders_etl")
        assert [f["location"] for f in probe(job, other) if f["location"]] == [], job
        assert fix(job, other)["diff"] == ""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("2026-03-04", "2026-03-03"),
        (">=", "<="),
        ("TIMESTAMP '2026-03-04 00:00:00'", "date_sub(current_date(), 7)"),
        ("00:00:00'", "00:00:00' - INTERVAL 1 DAY"),
        ("AND e.kind", "OR e.kind"),
        ("WHERE e.event_ts", "WHERE NOT e.event_ts"),
    ],
)
def test_a_filter_that_has_changed_gets_no_partition_filter(old, new, tmp_path):
    source = copy_of("marts", tmp_path)
    assert "event_date" in fix("marts", source)["diff"]
    edit(source / "1_views.sql", old, new)
    assert "event_date" not in fix("marts", source)["diff"]


def test_a_query_that_has_changed_gets_no_hint(tmp_path):
    source = copy_of("marts", tmp_path)
    edit(source / "3_spend.sql", "'paid'", "'open'")
    result = fix("marts", source)
    assert "BROADCAST(s)" not in result["diff"] and "is not the one in the log" in reasons(result)


@pytest.mark.parametrize("use", ["events.count()", "send(events)"])
def test_a_read_that_feeds_other_code_is_filtered_where_it_does_not(use, tmp_path):
    source = copy_of("orders_etl", tmp_path)
    edit(source / "job.py", 'spark.table("shop.events")', "events")
    edit(source / "job.py", "visits = ", f'events = spark.table("shop.events")\n{use}\nvisits = ')
    fix("orders_etl", source, "--write")
    patched = (source / "job.py").read_text()
    assert f'events = spark.table("shop.events")\n{use}\n' in patched
    assert "        events.where(f\"event_date >= '{SINCE}'\")\n" in patched


def test_a_filter_under_an_if_is_not_moved_out_of_it(tmp_path):
    source = copy_of("orders_etl", tmp_path)
    edit(source / "job.py", '        .filter(F.col("day") >= SINCE)', "")
    edit(
        source / "job.py",
        "visits = recent_events()",
        "rows = recent_events()\nif os.environ.get('DAILY'):\n"
        "    rows = rows.filter(F.col('day') >= SINCE)\nvisits = rows",
    )
    fix("orders_etl", source, "--write")
    patched = (source / "job.py").read_text()
    assert patched.count("event_date") == 1 and '    rows = rows.where(f"event_date' in patched


def test_a_shared_join_gets_a_hint_only_if_each_of_its_queries_asks(tmp_path):
    source = copy_of("orders_etl", tmp_path)
    assert "products.hint" in fix("orders_etl", source)["diff"]
    edit(source / "job.py", "by_price = ", 'print(f"{lines.count()} lines")\nby_price = ')
    result = fix("orders_etl", source)
    assert "products.hint" not in result["diff"] and "is also used by the code at" in reasons(
        result
    )


def test_a_conditional_fix_waits_for_its_flag():
    done = run(*fix_flags("marts", HOME / "jobs/marts"))
    assert "BROADCAST" in done.stdout and "event_date" not in done.stdout
    assert "add --conditional" in " ".join(done.stderr.split())


@pytest.mark.parametrize("distance", [-2, -1, 0, 1, 2])
def test_no_output_shows_a_credential_and_the_diff_applies(distance, tmp_path):
    source = copy_of("orders_etl", tmp_path)
    lines = (source / "job.py").read_text().splitlines()
    at = next(i for i, line in enumerate(lines) if line.startswith("visits ="))
    lines[at + distance] += "  # password=Tr0ub4dor3xyz"
    (source / "job.py").write_text("\n".join(lines) + "\n")
    flags = [*fix_flags("orders_etl", source), "--conditional"]
    shown = json.dumps([probe("orders_etl", source), fix("orders_etl", source)])
    shown += git_apply(flags, source) + json.dumps(fix("orders_etl", source, "--write"))
    assert "Tr0ub4dor3xyz" not in shown
    patched = (source / "job.py").read_text()
    assert (
        "Tr0ub4dor3xyz" in patched and 'join(customers.hint("broadcast"), "customer_id")' in patched
    )


def flags_to_set(key, value, source, tmp_path):
    """The command that patches one setting of orders_etl."""
    (tmp_path / "rules").mkdir()
    (tmp_path / "rules/setting.toml").write_text(
        'version = 1\ntitle = "T"\nexplanation = "E"\nquery = "SELECT 1 AS one"\nkey = ["one"]\n'
        f'message = "M"\n[[fix]]\nsummary = "Set it"\nconf = {{ "{key}" = "{value}" }}\n'
    )
    flags = [log_of("orders_etl"), "--rules", tmp_path / "rules", *PROBES[2:]]
    (finding,) = run_json("diagnose", *flags, "--all")["findings"]
    return ["fix", *flags, "--source", source, "--apply", finding["id"], "--conditional"]


SUBMIT = "#!/bin/sh\nspark-submit \\\n  --master yarn \\\n  job.py\n"
THRESHOLD = "spark.sql.autoBroadcastJoinThreshold"


@pytest.mark.parametrize(
    ("key", "name", "text", "wanted"),
    [
        (THRESHOLD, "job.py", None, f'    .config("{THRESHOLD}", "8")\n    .getOrCreate()'),
        (THRESHOLD, "job.py", f'spark.conf.set("{THRESHOLD}", -1)\n', f'"{THRESHOLD}", 8)'),
        (THRESHOLD, "spark-defaults.conf", f"# x\n{THRESHOLD}   -1\n", f"# x\n{THRESHOLD}   8\n"),
        (THRESHOLD, "go.sh", f"spark-submit --conf {THRESHOLD}=-1 job.py\n", "Threshold=8 job"),
        (THRESHOLD, "go.sh", f"spark-submit --conf {THRESHOLD}=$N job.py\n", None),
        ("spark.driver.cores", "go.sh", "RUN=/opt/bin/spark-submit\n$RUN job.py\n", None),
        (THRESHOLD, "spark-defaults.conf", f"{THRESHOLD} 50\n", None),
        ("spark.driver.cores", "go.sh", SUBMIT, "\\\n  --conf spark.driver.cores=8 \\\n  --master"),
        ("spark.driver.cores", "go.sh", SUBMIT.replace("job.py", "other.py"), None),
        ("spark.driver.cores", "spark-defaults.conf", "a b\n", "a b\nspark.driver.cores 8\n"),
        ("spark.driver.cores", "job.py", None, None),
    ],
)
def test_a_setting_goes_where_it_takes_effect(key, name, text, wanted, tmp_path):
    source = copy_of("orders_etl", tmp_path)
    with (source / name).open("a") as file:
        file.write(text or "")
    flags = flags_to_set(key, "8", source, tmp_path)
    if wanted:
        git_apply(flags, source)
        assert wanted in (source / name).read_text()
    result = run_json(*flags)
    assert result["diff"] == ""
    assert [f["status"] for f in result["fixes"]] == [
        "already_applied" if wanted else "not_patched"
    ]


@pytest.mark.parametrize("form", ['C = {{"{}": {}}}', 'spark.conf.set("{}",   {})'])
def test_a_new_value_that_is_no_number_gets_quotes(form, tmp_path):
    source = copy_of("orders_etl", tmp_path)
    job = source / "job.py"
    job.write_text(job.read_text() + form.format(THRESHOLD, -1) + "\n")
    run(*flags_to_set(THRESHOLD, "64m", source, tmp_path), "--write")
    assert form.format(THRESHOLD, '"64m"') in job.read_text()


@pytest.mark.parametrize("in_cte", [False, True])
def test_a_repeated_view_has_the_line_of_the_query_that_repeats_it(in_cte, tmp_path):
    source = shutil.copytree(TESTDATA / "unplanted/pipelines/finance_marts/job", tmp_path / "job")
    mart = source / "models/mart_largest_lines.sql"
    if in_cte:
        edit(mart, "int_revenue", "revenue")
        edit(mart, "SELECT r.", "WITH revenue AS (SELECT * FROM int_revenue)\nSELECT r.")
    log = TESTDATA / "examples/inputs/finance_marts.zstd"
    found = run_json("diagnose", log, "--all", "--source", source)["findings"]
    places = {
        (finding["location"]["file"], finding["location"]["line"])
        for finding in found
        if finding["rule"] == "plan.repeated-subquery"
    }
    assert places == {
        ("models/mart_largest_lines.sql", 2 if in_cte else 5),
        ("models/mart_account_months.sql", 4),
    }


def test_a_conditional_patch_behind_a_sketch_is_offered():
    job = TESTDATA / "unplanted/pipelines/orders_etl/job"
    fixes = run_json("fix", TESTDATA / "examples/inputs/orders_etl.zstd", "--source", job)["fixes"]
    (udf,) = [each for each in fixes if each["rule"] == "udf.python-row"]
    assert udf["status"] == "not_patched" and "add --conditional" in udf["reason"]


def test_call_sites_tell_equal_queries_apart(tmp_path):
    job = TESTDATA / "callsites/job.py"
    (tmp_path / "count.toml").write_text(
        'version = 1\ntitle = "T"\nexplanation = "E"\nkey = ["sql_id"]\nmessage = "M"\n'
        "query = \"SELECT sql_id FROM executions WHERE description LIKE 'count at%' LIMIT 2\"\n"
    )
    log = TESTDATA / "callsites/spark-4.1.gz"
    found = run_json("diagnose", log, "--all", "--source", job, "--rules", tmp_path, *PROBES[2:])
    texts = {finding["location"]["text"] for finding in found["findings"]}
    assert texts == {"audit(orders)", 'audit(orders.where("shop = 3"))'}


def test_bad_usage_is_named(tmp_path):
    log = log_of("marts")
    source = HOME / "jobs/marts"
    for flags, words in [
        (["fix", log], "needs --source"),
        (["fix", log, "--source", tmp_path / "gone"], "gone: No such file"),
        (["fix", log, "--source", tmp_path], "--source takes .sql"),
        (["fix", log, "--source", source, "--apply", "abc"], "no finding has the id 'abc'"),
        (["diagnose", log, "--source", source, "--redact"], "--redact cannot hide"),
    ]:
        assert words in run(*flags, status=2).stderr


def test_damaged_code_never_stops_the_command(tmp_path):
    chance = random.Random(1)
    for number, path in enumerate(sorted((HOME / "jobs").rglob("*.*")) * 6):
        text = path.read_text()
        for _ in range(chance.randint(1, 6)):
            at = chance.randrange(len(text) + 1)
            junk = chance.choice(
                ["", "(", ")", "'", '"', "{", "}", ".", ",", "\n", "/*", "\\", "`"]
            )
            text = text[:at] + junk + text[at + chance.choice([0, 3, 40, 2000]) :]
        (tmp_path / f"{number}{path.suffix}").write_text(text)
    for suffix in ("sql", "py", "scala"):
        (tmp_path / f"deep.{suffix}").write_text("select " + "(select " * 1000 + ")" * 1000)
    assert fix("marts", tmp_path)["fixes"]


@needs_cases
def test_the_field_jobs():
    jobs = CASES / "jobs"
    diff = run("fix", jobs / "etl_v0.zstd", "--source", jobs / "etl_v0.py", "--conditional").stdout
    assert """order_events").where(f"ingest_date >= '{LOOKBACK_START}'")\n""" in diff
    assert '+    write_table(final_df.repartition("order_date", "country"), ' in diff
    found = run_json("diagnose", jobs / "sql_v0.zstd", "--source", jobs / "sql_v0")["findings"]
    (join,) = [f["location"] for f in found if f["rule"] == "broadcast.nested-loop"]
    assert (join["file"], join["line"]) == ("30_geo_engagement.sql", 4)
