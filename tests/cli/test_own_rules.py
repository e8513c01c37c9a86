"""afterglow.toml, and rule files that users write."""

import re

import pytest
from harness import ROOT, findings, run, run_json
from lab_cases import log, only

WAITING = log("driver-waits-between-jobs")
SKEWED = log("skew-join-hot-user")
VERSION_1 = ROOT / "tests/compat/v1"
RULE = 'title = "Mine"\nmessage = "Found {n}"\nquery = "SELECT 1 AS n"\n'


def saved(folder, name, text):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / name


def gaps(folder, config):
    """The config is found in the current folder."""
    saved(folder, "afterglow.toml", config)
    found = run_json("diagnose", WAITING, "--all", cwd=folder)["findings"]
    return [finding["severity"] for finding in found if finding["rule"] == "driver.gap"]


def complaint(folder, rule):
    path = saved(folder, "mine.toml", rule)
    done = run("diagnose", WAITING, "--rules", folder, status=2, cwd=folder)
    assert done.stdout == ""
    return done.stderr.removeprefix(f"afterglow: {path}:")


@pytest.mark.parametrize(
    ("config", "severities"),
    [
        ("", ["warning"]),
        ('[rules."driver.gap"]\nenabled = false', []),
        ("[rules.driver]\nenabled = false", []),
        ('[rules."*.gap"]\nenabled = false', []),
        ("[rules.driver]\nenabled = false\n[rules.driver.gap]\nenabled = true", ["warning"]),
        ('[rules."driver.gap"]\nparams = { min_gap_ms = 60000 }', []),
        ('[rules."driver.gap"]\nseverity = "info"', ["info"]),
        ("[findings]\ncritical_share = 0.06", ["critical"]),
        ('\ufeff[rules."driver.gap"]\r\nenabled = false\r\n', []),
    ],
)
def test_settings(config, severities, tmp_path):
    assert gaps(tmp_path, config) == severities


def test_an_ignored_finding_no_longer_fails_the_run(tmp_path):
    config = f'[findings]\nignore = ["{only(WAITING, "driver.gap")["id"]}"]'
    assert gaps(tmp_path, config) == []
    assert "ignores 1" in run("diagnose", WAITING, "--fail-on", "critical", cwd=tmp_path).stdout


@pytest.mark.parametrize(
    ("config", "line", "words"),
    [
        ('\n[rules."driver.gapp"]\nenabled = false', 2, "driver.gap"),
        ('[rules."driver.gap"]\n\nmin_gap = 1', 3, "min_gap_ms"),
        ('[rules."driver.gap"]\nenabled = "no"', 2, "true or false"),
        ('[rules."driver.gap"]\nmin_gap_ms = "1s"', 2, "number"),
        ('[findings]\nignore = ["driver.gap"]', 2, "not a finding id"),
        ("\n\n[finding]", 3, "findings"),
        ("version = 2", 1, "upgrade"),
        ("\n[rules", 2, "table header"),
    ],
)
def test_a_mistake_in_the_config_is_reported_with_its_line(config, line, words, tmp_path):
    path = saved(tmp_path, "team.toml", config)
    error = run("diagnose", WAITING, "--config", path, status=2).stderr
    assert f"{path}:{line}: " in error and words in error


@pytest.mark.parametrize(
    ("rule", "line", "words"),
    [
        (RULE.replace("1 AS n", "stag_id AS n FROM stages"), 3, "stage_id"),
        (RULE.replace("1 AS n", ":limit AS n"), 3, "[params]"),
        (RULE.replace("{n}", "{m}"), 2, "no column 'm'"),
        (RULE + 'sevrity = "info"', 4, "severity"),
        (RULE + '[[fix]]\nsummary = "Do"\nwhen = "m > 1"', 6, "no such column"),
        (RULE + '[[fix]]\nsummary = "Do"\neffects = [{ kind = "remove_job" }]', 6, "remove_jobs"),
        (RULE + "version = 2", 4, "upgrade"),
    ],
    ids=lambda value: value[-12:] if isinstance(value, str) else "",
)
def test_a_mistake_in_a_rule_is_reported_with_its_line(rule, line, words, tmp_path):
    error = complaint(tmp_path, rule)
    assert error.startswith(f"{line}: ") and words in error


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM stages",
        "CREATE TABLE t (n)",
        "ATTACH 'other.db' AS other",
        "VACUUM INTO 'other.db'",
        "SELECT 1 AS n; DROP TABLE stages",
        "SELECT readfile('mine.toml') AS n",
        "SELECT load_extension('other') AS n",
    ],
)
def test_a_rule_can_only_read_the_tables(sql, tmp_path):
    assert complaint(tmp_path, RULE.replace("SELECT 1 AS n", sql)).startswith("3: ")
    assert [path.name for path in tmp_path.iterdir()] == ["mine.toml"]


def test_a_rule_that_runs_away_is_stopped(tmp_path):
    sql = "WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i FROM c) SELECT count(*) AS n FROM c"
    assert complaint(tmp_path, RULE.replace("SELECT 1 AS n", sql)).startswith(
        "3: the query was stopped"
    )


def test_a_file_with_a_built_in_id_replaces_that_rule(tmp_path):
    saved(tmp_path, "driver/gap.toml", "\ufeff" + RULE.replace("\n", "\r\n"))
    (finding,) = findings(WAITING, "driver.gap", "--rules", tmp_path)
    assert finding["message"] == "Found 1"


def test_the_guides_config_and_rule_work(tmp_path):
    guide = (ROOT / "docs/writing-rules.md").read_text()
    config, rule, *_ = re.findall(r"```toml\n(.*?)```", guide, re.S)
    saved(tmp_path, "team/long-task.toml", rule)
    options = "--rules", tmp_path, "--config", saved(tmp_path, "afterglow.toml", config)
    (finding,) = findings(SKEWED, "team.long-task", *options)
    assert finding["evidence"]["longest_ms"] > 3000 and finding["saving"]["wall_ms"] > 0


def test_version_1_files_still_mean_the_same():
    rules = "--rules", VERSION_1 / "rules"
    assert findings(SKEWED, "team.long-task", *rules) == []
    (finding,) = findings(
        SKEWED, "team.long-task", *rules, "--config", VERSION_1 / "afterglow.toml"
    )
    assert (finding["severity"], finding["message"]) == ("critical", "A task ran for over 1.0 s")
    (fix,) = finding["fixes"]
    assert (fix["conf"], fix["code"]) == ({"spark.task.maxFailures": "40"}, "df.repartition(4)")
    assert fix["saving"]["wall_ms"] > 0


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("{n} tasks wrote {n} files", "1 task wrote 1 file"),
        ("{many} tasks wrote {n} rows.", "21 tasks wrote 1 row."),
        ("{n} of {many} tasks", "1 of 21 tasks"),
        ("{n} has run", "1 has run"),
        ("Stage {stage_id} joins two tables", "Stage 1 joins two tables"),
    ],
)
def test_a_count_of_one_takes_the_singular(message, shown, tmp_path):
    columns = "1 AS n, 21 AS many, 1 AS stage_id"
    rule = f'title = "Mine"\nmessage = "{message}"\nquery = "SELECT {columns}"\n'
    saved(tmp_path, "team/mine.toml", rule)
    assert shown in run("diagnose", WAITING, "--all", "--rules", tmp_path).stdout


def test_a_value_that_is_cut_short_also_ends_its_sentence(tmp_path):
    query = "SELECT printf('%.70c', 'x') AS long, 'y' AS brief"
    evidence = '["It has {long:short}.", "It has {brief:short}."]'
    rule = f'title = "Mine"\nmessage = "Mine"\nevidence = {evidence}\nquery = "{query}"\n'
    saved(tmp_path, "team/mine.toml", rule)
    (finding,) = findings(WAITING, "team.mine", "--rules", tmp_path)
    assert finding["details"] == [f"It has {'x' * 57}...", "It has y."]
