"""What a fleet report says."""

import csv
import json

import pytest
from fleet_folder import add_run, contents, report, summaries
from harness import CORPUS, ROOT, check_schema, needs_corpus, run, run_json

VERSION_1 = ROOT / "tests/compat/v1/summary.jsonl"


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    """A nightly job that is skewed from its fourth run on, a slow UDF, and a failure."""
    folder = tmp_path_factory.mktemp("fleet")
    logs = folder / "logs"
    for day in range(5):
        side = "fixed" if day < 3 else "problem"
        name = f"clicks 2024-01-0{day + 1}"
        add_run(logs, day, "skew-join-hot-user", side, name=name, user="etl", queue="night")
    add_run(logs, 5, "udf-row-at-a-time", name="scores", user="ml", queue="adhoc")
    add_run(logs, 6, "failure-bad-cast", name="parse", user="ml", queue="adhoc")
    return folder, run_json("report", logs, "--output", folder / "report")


def test_it_writes_the_promised_files_in_the_promised_form(fleet):
    folder, overview = fleet
    check_schema(overview, "report")
    for line in summaries(folder / "report"):
        check_schema(line, "summary")
    with (folder / "report/summary.csv").open() as table:
        pages = {row["page"] for row in csv.DictReader(table)}
    shared = {
        "index.html",
        "digest.md",
        "summary.csv",
        "summary.jsonl",
        "runs/run.js",
        "runs/run.css",
    }
    assert len(pages) == 7 and contents(folder / "report").keys() == pages | shared


def test_a_fix_is_ranked_by_its_saving_over_all_runs_of_its_job(fleet):
    folder, overview = fleet
    first = overview["fixes"][0]
    assert (first["rule"], first["job"], first["runs"], first["job_runs"]) == (
        "skew.join",
        "clicks *",
        2,
        5,
    )
    once = run_json("diagnose", folder / "logs/log-4")["findings"][0]
    assert (first["id"], first["saving"]["wall_ms"]) == (once["id"], 2 * once["saving"]["wall_ms"])
    savings = [fix["saving"]["held_core_ms"] for fix in overview["fixes"] if fix["saving"]]
    assert len(savings) > 1 and savings == sorted(savings, reverse=True)


def test_it_finds_the_run_where_a_job_got_slower_and_why(fleet):
    folder, overview = fleet
    (slowdown,) = overview["slowdowns"]
    assert (slowdown["job"], slowdown["run"]["id"]) == ("clicks *", "app-3")
    assert [state for *_, state in slowdown["trend"]] == 3 * ["usual"] + 2 * ["slower"]
    compared = run_json("compare", folder / "logs/log-2", folder / "logs/log-3")
    assert slowdown["causes"][0]["kind"] == compared["causes"][0]["kind"]


def test_waste_and_failures_add_up(fleet):
    _, overview = fleet
    total = overview["totals"]["saving"]["held_core_ms"]
    for parts in overview["waste"].values():
        assert sum(part["saving"]["held_core_ms"] for part in parts) == pytest.approx(total, abs=9)
    assert {part["name"]: part["runs"] for part in overview["waste"]["by_user"]} == {
        "etl": 5,
        "ml": 2,
    }
    assert [part["name"] for part in overview["waste"]["by_queue"]] == ["night", "adhoc"]
    (failure,) = overview["failures"]
    assert (failure["runs"], failure["latest_run"]["id"]) == (1, "app-6")
    assert failure["rule"].startswith("failure.")


@pytest.mark.parametrize(
    ("flags", "days"),
    [
        (["--since", "2024-01-02", "--until", "2024-01-03"], [1, 2]),
        (["--name", "SCORE", "--name", "p*e"], [5, 6]),
        (["--since", "2025-01-01"], []),
    ],
)
def test_filters_choose_runs(fleet, tmp_path, flags, days):
    overview = run_json("report", fleet[0] / "report/summary.jsonl", "--output", tmp_path, *flags)
    assert [line["id"] for line in summaries(tmp_path)] == [f"app-{day}" for day in days]
    assert overview["totals"]["filtered_out"] == 7 - len(days)


def test_bad_usage_is_refused_before_anything_is_written(tmp_path):
    output = ["--output", tmp_path / "report"]
    for words, cause in [
        ([VERSION_1], "needs --output"),
        ([VERSION_1, *output, "--since", "2024-02-30"], "takes a date"),
        ([tmp_path / "absent", *output], "absent: No such file"),
        ([tmp_path, *output], "there is no event log"),
    ]:
        assert cause in run("report", *words, status=2).stderr
    assert list(tmp_path.iterdir()) == []


def test_summaries_merge_into_the_report_of_all_their_logs(fleet, tmp_path):
    lines = (fleet[0] / "report/summary.jsonl").read_text().splitlines()
    (tmp_path / "in").mkdir()
    (tmp_path / "in/east.jsonl").write_text("\n".join(lines[3:]))
    (tmp_path / "in/west.jsonl").write_text("\ufeff" + "\r\n".join(reversed(lines[:5])) + "\r\n")
    assert report(tmp_path / "in", tmp_path / "all") == 0
    for name in ("summary.jsonl", "digest.md"):
        assert contents(tmp_path / "all")[name] == contents(fleet[0] / "report")[name]


def test_a_summary_of_version_1_is_still_read(tmp_path):
    overview = run_json("report", VERSION_1, "--output", tmp_path)
    assert (overview["totals"]["runs"], overview["totals"]["unreadable"]) == (2, 1)
    assert overview["fixes"][0]["rule"] == "pruning.partition-filter"
    assert overview["fixes"][0]["saving"] == overview["totals"]["saving"]
    for line in summaries(tmp_path):
        check_schema(line, "summary")
    slow = json.loads(VERSION_1.read_text().splitlines()[1])
    again = tmp_path.with_suffix(".jsonl")
    again.write_text(json.dumps(slow | {"start_time": slow["start_time"] + 86_400_000}))
    overview = run_json("report", VERSION_1, again, "--output", tmp_path / "more")
    assert overview["slowdowns"][0]["causes"][0]["kind"] == "plan"


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda line: line[:200], "line 2: it is cut short"),
        (
            lambda line: json.dumps(json.loads(line) | {"schema_version": 2}),
            "it has format version 2",
        ),
        (lambda line: json.dumps(json.loads(line) | {"tasks": "many"}), '"tasks" is missing or'),
    ],
)
def test_a_bad_line_of_a_summary_is_listed_and_the_others_count(tmp_path, spoil, cause):
    first, second, _ = VERSION_1.read_text().splitlines()
    (tmp_path / "old.jsonl").write_text(f"{first}\n{spoil(second)}\n")
    overview = run_json("report", tmp_path / "old.jsonl", "--output", tmp_path / "report")
    assert overview["totals"]["runs"] == 1 and cause in overview["unreadable"][0]["problem"]


def test_names_are_no_formulas_markup_or_escape_codes(tmp_path):
    names = ['=HYPERLINK("x"),y', "+1", "-1", " @SUM(A1)", "<b>[a](b)|\x1b[2J\nnext"]
    for number, name in enumerate(names):
        add_run(tmp_path / "logs", number, "udf-row-at-a-time", name=name, user=name, id=name)
    screen = run("report", tmp_path / "logs", "--output", tmp_path / "report").stdout
    with (tmp_path / "report/summary.csv").open(newline="") as table:
        rows = list(csv.DictReader(table))
    assert [row["name"] for row in rows[:4]] == ["'" + name for name in names[:4]]
    assert not [
        cell for row in rows for cell in row.values() if cell.strip().startswith(tuple("=+-@"))
    ]
    digest = (tmp_path / "report/digest.md").read_text()
    assert r"\<b\>\[a\](b)\|" in digest and "<b>" not in digest
    assert "<b>" in screen and "\x1b" not in screen + digest


@needs_corpus
def test_every_input_of_the_corpus_is_accounted_for(tmp_path):
    report(CORPUS, tmp_path / "report", "--no-pages")
    lines = summaries(tmp_path / "report")
    sources = [
        source + "/" for line in lines for source in [line["source"], *line.get("copies", [])]
    ]
    for path in CORPUS.rglob("[!.]*"):
        name = f"{path}/"
        assert any(name.startswith(source) or source.startswith(name) for source in sources), path
    assert not [line for line in lines if "/eventlogs/" in line["source"] and "problem" in line]
