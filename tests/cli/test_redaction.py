"""With --redact, no output holds a user, host, path or literal."""

import re
import stat

import pytest
from every_output import every_text_sql, leaks, outputs
from harness import ROOT, TESTDATA, run, run_json
from lab_cases import log
from log_editor import Log

PLAN = """== Physical Plan ==
*(2) Project [id#1, BatchEvalPython(mail#2) AS mail#3]
+- CartesianProduct
   :- *(1) Filter (isnotnull(mail#2) AND (mail#2 = {literal}))
   :  +- FileScan parquet [id#1,mail#2] Batched: true, DataFilters: [(mail#2 = {literal})], \
Format: Parquet, Location: InMemoryFileIndex(1 paths)[{path}], PartitionFilters: [], \
PushedFilters: [EqualTo(mail,{literal})], ReadSchema: struct<id:int,mail:string>
   +- Scan JDBCRelation((select n from t where c = '{literal}') q) [n#4] ReadSchema: struct<n:int>
"""


def planted(folder, user, host, path, literal, conf):
    """A slow run, a failed one and a plan dump, with these in every place that takes them."""
    folder.mkdir()
    slow, failed = Log("pruning-cast-blocks-pushdown"), Log("failure-python-exception")
    slow.stretch(10).replace_text("file:/data/events", path).replace_text("5123456", literal)
    slow.replace_text("look up one event", f"select * from t where mail = '{literal}' -- {path}")
    failed.replace_text("division by zero", f"cannot read '{literal}' in {path} on {host}:7077")
    for name, one in {"slow": slow, "failed": failed}.items():
        one.replace_text("localhost", host).set_conf(conf).set_name(f"load {path}")
        one.one("ApplicationStart")["User"] = user
        for event in one.all("JobStart", "StageSubmitted"):
            event["Properties"] |= {f"{key}.late.token": value for key, value in conf.items()}
        for event in one.all("SQLExecutionStart"):
            event["modifiedConfigs"] |= {key: value + "2" for key, value in conf.items()}
        one.save(folder, name)
    (folder / "plan").write_text(PLAN.format(literal=literal, path=path))
    return folder / "slow", folder / "failed", folder / "plan"


def test_redact_replaces_users_hosts_paths_and_literals(tmp_path):
    conf = {
        "spark.sql.warehouse.dir": "hdfs://node7.acme.com/user/jsmith",
        "spark.app.owner": "jsmith",
    }
    private = ("jsmith", "node7.acme.com", "s3a://acme-lake/payroll/events", "Wolfeschlegel")
    inputs = planted(tmp_path / "logs", *private, conf)
    pattern = "jsmith|node7|acme|payroll|Wolfeschlegel"
    assert set(re.findall(pattern, run("query", inputs[0], every_text_sql()).stdout)) == set(
        pattern.split("|")
    )
    texts = outputs(*inputs, "--redact")
    assert leaks(texts, pattern) == {}
    users = [
        set(re.findall(r"user_[a-z]{7}\b", texts[name]))
        for name in ("query slow csv", "summary.csv")
    ]
    assert len(users[1]) == 1 and users[1] <= users[0]


FAILURES = sorted(path.name for path in (TESTDATA / "logs").glob("failure-*"))


@pytest.mark.parametrize("case", ["skew-join-hot-user", "pruning-udf-on-partition", *FAILURES])
def test_redacting_changes_no_finding_and_no_saving(case):
    def essence(*flags):
        found = run_json("diagnose", log(case), "--all", *flags)["findings"]
        return [
            (
                one["rule"],
                one["stage_ids"],
                one["saving"] and one["saving"]["wall_ms"],
                [fix["conf"] for fix in one["fixes"]],
            )
            for one in found
        ]

    assert essence("--redact") == essence() != []


def redacted(source):
    return run("query", source, every_text_sql(), "--redact", "--format", "csv").stdout


def test_each_phrase_that_tells_a_cause_survives(tmp_path):
    table = (ROOT / "src/facts/failures/error_text.cpp").read_text().partition("signatures = {")[2]
    phrases = re.findall(r'"((?:[^"\\]|\\.)+)"', table.partition("};")[0])
    # An error class stands in brackets, and some phrases start inside a word.
    lines = [f"[{one.strip('[]')}]" if one.strip("[]").isupper() else one for one in phrases]
    lines = [re.sub(r"^irect", "Direct", line).removeprefix("\\n") for line in lines]
    failed = Log("failure-python-exception")
    failed.replace_text("division by zero", "\n".join(["", *lines]))
    sql = "SELECT * FROM tasks"
    shown = run("query", failed.save(tmp_path), sql, "--redact", "--format", "csv").stdout
    assert len(lines) > 40 and [line for line in lines if line not in shown] == []


def test_data_in_errors_comments_and_short_host_names_go(tmp_path):
    failed = Log("failure-python-exception").replace_text("localhost", "zlnode7.acme.com")
    failed.set_conf({"spark.master": "spark://zlmaster:7077"})
    error = "bad row ZLjane,ZLmain street 4711,zlnode7 ssn=987-65-4321 Row(n=5551234567) a#1 ZLdoe"
    failed.replace_text("division by zero", error)
    failed.replace_text("(order - 777)", "(order - 555123) # ZLcomment")
    descriptions = [
        "SELECT a#1, 5551234567L, 'ZLa\nZLb', 'it\\'s ZLc' /* ZLd /* ZLe */ ZLf */ -- ZLg's",
        "MERGE INTO t USING s ON t.id = 5551234567 -- ZLh",
        "copy for 5551234567 from zlother:9000 to ZLNODE7 via load_zlmaster",
    ]
    for description in descriptions:
        for event in failed.all("JobStart"):
            event["Properties"]["spark.job.description"] = description
        shown = redacted(failed.save(tmp_path))
        assert "ZeroDivisionError: bad row" in shown
        assert leaks({"": shown}, r"(?i)\bzl|_zl|\b(4711|555123|987-65)") == {}


def test_pivot_values_and_literals_that_look_like_columns_go(tmp_path):
    (tmp_path / "plan").write_text(
        """== Physical Plan ==
Project [day#3, __pivot_n#9[0] AS ZLa#10L, __pivot_n#9[1] AS ZLb ZLc#11L, x#8 AS ZLa_total#12]
+- HashAggregate(keys=[day#3], functions=[pivotfirst(mail#2, n#7L, ZLa, ZLb ZLc, 0, 0)])
   +- Filter (mail#2 IN (ZLd#4711,#4711,x#ZLe,ZLf=ZLg,ZLh: ZLi,ZLj) ZLk (ZLl) AND (mail#2 = ZLm#1))
      +- FileScan parquet [mail#2,day#3] PushedFilters: [In(mail, [ZLd#4711,ZLn])], \
ReadSchema: struct<mail:string,day:int>
"""
    )
    shown = redacted(tmp_path / "plan")
    assert "pivotfirst(mail#2, " in shown and "keys=[day#3]" in shown
    assert leaks({"": shown}, r"ZL|#4711\b") == {}


@pytest.fixture
def plan(tmp_path):
    path = tmp_path / "q.txt"
    path.write_text(PLAN.format(literal="5551234567", path="s3a://lake/events"))
    return path


def test_a_stand_in_depends_on_a_key_that_only_its_user_has(plan, tmp_path, monkeypatch):
    def stand_ins(home):
        monkeypatch.setenv("HOME", str(tmp_path / home))
        return set(re.findall(r"(?:value|path)_[a-z]{7}\d*", redacted(plan)))

    monkeypatch.delenv("AFTERGLOW_REDACT_KEY")
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    mine = stand_ins("mine")
    assert len(mine) > 1 and mine == stand_ins("mine") and not mine & stand_ins("theirs")
    key = tmp_path / "mine/.config/afterglow/redact.key"
    assert stat.S_IMODE(key.stat().st_mode) == 0o600

    monkeypatch.setenv("HOME", str(plan))
    assert "cannot save a key" in run("diagnose", plan, "--redact").stderr
    monkeypatch.setenv("AFTERGLOW_REDACT_KEY", key.read_text())
    assert stand_ins("theirs") == mine
    monkeypatch.setenv("AFTERGLOW_REDACT_KEY", "short")
    assert "at least 16" in run("diagnose", plan, "--redact", status=2).stderr


def test_the_gate_refuses_a_baseline_of_another_key(plan, tmp_path, monkeypatch):
    baseline = tmp_path / "baseline.json"
    run("baseline", plan, "--redact", "--output", baseline)
    run("gate", "--baseline", baseline, plan, "--redact")
    monkeypatch.setenv("AFTERGLOW_REDACT_KEY", "the key of another machine")
    error = run("gate", "--baseline", baseline, plan, "--redact", status=2).stderr
    assert "another key" in error and "AFTERGLOW_REDACT_KEY" in error


def test_a_redacted_baseline_of_version_1_still_matches():
    baseline = ROOT / "tests/compat/v1/redacted-baseline.json"
    words = ["gate", "--baseline", baseline, "--redact", "--format", "json"]
    shown = run(*words, log("pruning-cast-blocks-pushdown", "fixed")).stdout
    assert set(re.findall(r"path_[a-z]{7}", shown)) <= set(
        re.findall(r"path_[a-z]{7}", baseline.read_text())
    )
    run(*words, log("pruning-cast-blocks-pushdown"), status=1)
