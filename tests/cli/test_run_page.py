"""The data of the run page; tests/web tries the page itself in a browser."""

import re

from harness import TESTDATA, page_data, run, run_json
from log_editor import Log


def rows_of(page, table):
    names = page["tables"][table]["columns"]
    return [
        {name: row[i] if i < len(row) else 0 for i, name in enumerate(names)}
        for row in page["tables"][table]["rows"]
    ]


def test_a_large_stage_is_sampled_and_keeps_its_slowest_task(tmp_path):
    log = Log("pruning-cast-blocks-pushdown")
    last = log.tasks()[-1]
    for index in range(100, 3100):
        end = last["Task Info"]["Launch Time"] + (60_000 if index == 1234 else 10)
        info = {"Task ID": index, "Index": index, "Finish Time": end, "Accumulables": []}
        log.events.insert(-3, last | {"Task Info": last["Task Info"] | info})
    page = page_data(run("diagnose", log.save(tmp_path), "--format", "html").stdout)
    stage = rows_of(page, "stages")[-1]
    assert sum(stage["histogram"]) == stage["complete_tasks"] > 3000
    tasks = [task for task in rows_of(page, "tasks") if task["id"] == stage["id"]]
    assert len(tasks) <= 1000 and (1234, 60_000) in [(task["index"], task["ms"]) for task in tasks]


def test_a_page_stays_under_5_mb_and_counts_what_it_leaves_out(tmp_path):
    """Each "<" takes six bytes in a page."""
    conf = {f"spark.note.{number}{'<' * 250}": "x" for number in range(4000)}
    log = Log("pruning-cast-blocks-pushdown").set_conf(conf)
    text = run("diagnose", log.save(tmp_path), "--format", "html").stdout
    tables = page_data(text)["tables"]
    assert len(text.encode()) < 5_000_000
    assert 0 < len(tables["settings"]["rows"]) < 4000 < tables["settings"]["all"]
    assert len(tables["stages"]["rows"]) == tables["stages"]["all"] == 2


def test_a_verdict_compares_times_in_one_unit(tmp_path):
    log = Log("skew-join-hot-user").stretch(24).save(tmp_path)
    verdict = run_json("diagnose", log)["verdict"]
    after = re.search(r"from 5\.\d min to about ([\d.]+) min", verdict)
    assert after and float(after[1]) < 5, verdict


def test_much_gc_is_never_called_healthy(tmp_path):
    log = Log("skew-join-hot-user")
    log.set_metric("JVM GC Time", lambda _, task: task["Task Metrics"]["Executor Run Time"] / 5)
    assert "gc" not in [one["topic"] for one in run_json("diagnose", log.save(tmp_path))["healthy"]]


def test_the_prices_of_a_piped_config_reach_the_page():
    log = TESTDATA / "logs/partitioning-coalesce-one/problem.zstd"
    config = b'[cost]\ncore_hour = 1.0\ncurrency = "EUR"\n'
    page = run("diagnose", log, "--format=html", "--config=/dev/stdin", stdin=config).stdout
    assert page_data(page)["currency"] == "EUR"
