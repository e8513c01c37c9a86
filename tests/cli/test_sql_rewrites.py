"""afterglow fix rewrites SQL. Real Spark ran the diff of testdata/patching/rewrites."""

import re
import shutil

import pytest
from harness import run_json
from patching_jobs import HOME, contents, log_of

JOB = HOME / "rewrites/job"
ASKS = ["--rules", HOME / "rewrites/rules", "--config", HOME / "afterglow.toml"]


@pytest.fixture(scope="module")
def asked():
    """The findings, each of which has the name of its query's table as its message."""
    return run_json("diagnose", log_of("rewrites"), "--all", "--source", JOB, *ASKS)["findings"]


def fix(source, findings, *flags):
    ids = [f"--apply={finding['id']}" for finding in findings]
    return run_json(
        "fix", log_of("rewrites"), "--source", source, "--conditional", *ASKS, *ids, *flags
    )


def comments(text):
    return sorted(re.findall(r"--.*", text))


def test_each_query_is_patched_as_spark_ran_it_or_refused(asked):
    result = fix(JOB, asked)
    assert result["diff"] == (HOME / "diffs/rewrites.diff").read_text()
    names = {finding["id"]: finding["message"] for finding in asked}
    patched = {names[each["finding_id"]] for each in result["fixes"] if each["status"] == "patched"}
    tables = re.findall(r"table out\.(\w+)", b"".join(contents(JOB).values()).decode(), re.I)
    assert set(names.values()) == set(tables)
    assert patched == {name for name in tables if not name.endswith("_refused")}


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_comments_and_line_endings_stay_and_a_second_run_changes_nothing(asked, ending, tmp_path):
    source = shutil.copytree(JOB, tmp_path / "job")
    for path in source.iterdir():
        path.write_bytes(path.read_text().replace("\n", ending).encode())
    assert fix(source, asked, "--write")["diff"]
    for path in source.iterdir():
        assert comments(path.read_text()) == comments((JOB / path.name).read_text())
        assert path.read_bytes().count(ending.encode()) == path.read_bytes().count(b"\n")
    assert fix(source, asked)["diff"] == ""


@pytest.mark.parametrize(
    ("table", "file", "old", "new", "reason"),
    [
        ("early_grouped", "filters", "spend JOIN", "spend LEFT JOIN", "does not prove"),
        (
            "totals_left",
            "aggregates",
            "count(*) AS n\nFROM",
            "stddev(units) AS n\nFROM",
            "cannot be split",
        ),
        ("totals_left", "aggregates", "s.units > 1", "s.units > rand() + 1", "a random function"),
        ("distinct_side", "aggregates", "DISTINCT country", "country", "duplicate rows"),
        (
            "distinct_side",
            "aggregates",
            "DISTINCT country",
            "DISTINCT regr_count(1, 1) AS country",
            "duplicate rows",
        ),
        (
            "self_keys",
            "aggregates",
            "id FROM mixed)",
            "id FROM mixed WHERE one < other)",
            "each pair",
        ),
        (
            "running_sliding",
            "windows",
            "later.units - 2",
            "later.units - {{ days }}",
            "joined to itself",
        ),
        ("range_numbers", "joins", "o.order_id, b.band", "*", "has a *"),
        (
            "unused_join",
            "joins",
            "SELECT o.order_id\n",
            "SELECT o.order_id, c.*\n",
            "may use a column",
        ),
    ],
)
def test_a_rewrite_that_the_text_does_not_prove_is_refused(
    asked, table, file, old, new, reason, tmp_path
):
    path = shutil.copytree(JOB, tmp_path / "job") / f"{file}.sql"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))
    result = fix(path.parent, [finding for finding in asked if finding["message"] == table])
    assert result["diff"] == "" and reason in result["fixes"][0]["reason"]


def test_an_early_filter_stays_above_a_limit(asked, tmp_path):
    path = shutil.copytree(JOB, tmp_path / "job") / "filters.sql"
    path.write_text(path.read_text().replace("customer_id\n)", "customer_id LIMIT 5\n)"))
    diff = fix(path.parent, [f for f in asked if f["message"] == "early_grouped"])["diff"]
    assert "* FROM spend\n" in diff and "* FROM shop.orders" not in diff


def test_sql_in_a_string_gets_the_same_rewrite(asked, tmp_path):
    statements = [text for text in (JOB / "filters.sql").read_text().split(";") if text.strip()]
    job = tmp_path / "job.py"
    job.write_text("".join(f'spark.sql("""{text}""")\n' for text in statements))
    early = [finding for finding in asked if finding["message"].startswith("early_")]
    fix(job, early, "--write")
    sql = shutil.copy(JOB / "filters.sql", tmp_path)
    fix(sql, early, "--write")
    patched = re.findall(r'"""(.*?)"""', job.read_text(), re.S)
    assert (
        patched != statements and patched == (tmp_path / "filters.sql").read_text().split(";")[:-1]
    )


def test_a_join_of_a_comma_list_has_the_line_of_its_own_alias():
    flags = ["--rules", HOME / "rules", "--config", HOME / "afterglow.toml"]
    found = run_json("diagnose", log_of("rewrites"), "--all", "--source", JOB, *flags)["findings"]
    lines = {f["message"]: f["location"]["text"] for f in found if f["location"]}
    assert lines["join:buyer = customer_id"] == "shop.orders"
    assert lines["join:product_id = item"].startswith(
        ("(SELECT product_id AS item", "from shop.orders")
    )
    assert lines["join:order_id = event_id"].startswith(
        ("LEFT JOIN shop.events", "and not exists", "AND EXISTS")
    )
