"""A report's figures add up, and agree with `simulate` and with each run's page."""

import json

import pytest
from fleet_folder import add_run, report, summaries
from harness import CORPUS, TESTDATA, needs_corpus, page_data, run, run_json
from log_editor import Log

PRICES = "[cost]\ncore_hour = 40\ngib_hour = 5\nexecutor_hour = 3\ndriver_hour = 20\n"
CASES = ["skew-join-hot-user", "partitioning-three-of-twelve-slots", "cluster-task-cpus"]
CASES += ["spill-behind-a-stale-cache", "driver-infers-schema", "failure-bad-cast"]


def check_figures(sources, folder):
    """Gives the number of runs that had a saving to check."""
    (folder / "prices.toml").write_text(PRICES)
    config = ["--config", folder / "prices.toml"]
    overview = run_json("report", *sources, "--output", folder / "report", *config)
    runs = summaries(folder / "report", "run")
    total = overview["totals"]["saving"]
    for rows in (overview["fixes"], overview["jobs"], *overview["waste"].values()):
        for figure in ("wall_ms", "held_core_ms", "money"):
            parts = sum(row["saving"][figure] for row in rows if row["saving"])
            assert parts == pytest.approx(total[figure], abs=1e-6)

    pages = [page_data(page.read_text()) for page in (folder / "report/runs").glob("*.html")]
    gains = [page["gain"] for page in pages if page["gain"]]
    shares = [one["share"] for page in pages for one in page["findings"] if "share" in one]
    for parts in (gains, shares):
        assert sum(part["held_core_ms"] for part in parts) == total["held_core_ms"]

    money = 0
    for line in (line for line in runs if line["saving"]):
        ids = [finding["id"] for finding in line["findings"] if finding["applied"]]
        unchanged = run_json("simulate", line["source"], *config)
        fixed = run_json("simulate", line["source"], *config, *(f"--apply={one}" for one in ids))
        assert line["saving"]["wall_ms"] == fixed["saving_ms"], line["source"]
        assert line["saving"]["held_core_ms"] == unchanged["core_ms"] - fixed["core_ms"]
        money += unchanged["cost"]["money"] - fixed["cost"]["money"]
    assert total["money"] == pytest.approx(money, abs=1e-3)
    return len(gains)


def test_totals_are_the_sums_of_their_rows_and_agree_with_simulate(tmp_path):
    assert check_figures([TESTDATA / f"logs/{case}/problem.zstd" for case in CASES], tmp_path) == 5


@needs_corpus
def test_the_same_holds_over_the_whole_corpus(tmp_path):
    assert check_figures([CORPUS / "eventlogs"], tmp_path) >= 3


def test_a_fix_that_frees_cores_and_costs_time_says_slower_and_keeps_its_figure(tmp_path):
    log = add_run(tmp_path / "logs", 0, "skew-join-hot-user")
    report(log, tmp_path / "first", "--no-pages")
    (line,) = summaries(tmp_path / "first")
    saving = line["saving"] | {"wall_ms": -600_000, "held_core_ms": 193 * 3_600_000}
    line["saving"] = line["findings"][0]["saving"] = saving
    (tmp_path / "edited.jsonl").write_text(json.dumps(line))
    screen = run("report", tmp_path / "edited.jsonl", "--output", tmp_path / "second").stdout
    assert "193 core-h  10.0 min slower" in screen and "-10.0" not in screen


def test_one_slow_run_is_no_slowdown(tmp_path):
    for day in range(4):
        side = "problem" if day == 3 else "fixed"
        add_run(tmp_path / "logs", day, "skew-join-hot-user", side)
    assert run_json("report", tmp_path / "logs", "--output", tmp_path / "out")["slowdowns"] == []


def test_jobs_of_one_name_are_told_apart_and_an_undated_run_has_no_date(tmp_path):
    cases = ["skew-join-hot-user", "udf-row-at-a-time", "udf-row-at-a-time"]
    for day, (case, user) in enumerate(zip(cases, ["ana", "ana", "bo"], strict=True)):
        add_run(tmp_path / "logs", day, case, name="Spark shell", user=user)
    (tmp_path / "logs/undated").write_text(
        '{"Event":"SparkListenerApplicationStart","App Name":"undated","App ID":"app-9"}\n'
    )
    overview = run_json("report", tmp_path / "logs", "--output", tmp_path / "out")
    assert {job["label"] for job in overview["jobs"]} == {
        "Spark shell (ana, app-0)",
        "Spark shell (ana, app-1)",
        "Spark shell (bo)",
        "undated",
    }
    digest = (tmp_path / "out/digest.md").read_text()
    assert "2024-01-01 to 2024-01-03" in digest
    assert "1970" not in digest + (tmp_path / "out/summary.csv").read_text()


def test_a_slowdown_from_more_skew_is_put_down_to_data_though_task_time_fell(tmp_path):
    """Before, the hot task had a third fewer rows, and the other tasks took longer."""
    for day in range(4):
        path = add_run(tmp_path / "logs", day, "skew-join-hot-user")
        if day >= 2:
            continue
        log = Log(path)
        hot = max(log.tasks(6), key=lambda task: task["Task Info"]["Finish Time"])
        end = hot["Task Info"]["Finish Time"] - log.start - 4500
        log.retime(lambda time, end=end: time if time < end else max(end, time - 4500))
        rows = {True: 0.7, False: 1.3}
        for task in log.tasks(6):
            task["Task Info"]["Finish Time"] = log.start + end
            read = task["Task Metrics"]["Shuffle Read Metrics"]
            read["Total Records Read"] = int(read["Total Records Read"] * rows[task is hot])
        log.save(path.parent, path.name)
    (slowdown,) = run_json("report", tmp_path / "logs", "--output", tmp_path / "out")["slowdowns"]
    assert [cause["kind"] for cause in slowdown["causes"]] == ["data"]
    assert "the input of the largest task went" in slowdown["causes"][0]["message"]
