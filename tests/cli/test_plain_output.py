"""What a newcomer needs from the printed text: the problem, the next step, and no riddles."""

from harness import CORPUS, TESTDATA, needs_corpus, run, run_json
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
