"""Time by operator, on logs from testdata/operators/capture.py."""

import pytest
from harness import TESTDATA, query, run_json

LOGS = [TESTDATA / f"operators/spark-{version}.zstd" for version in ("3.5", "4.1")]
each_version = pytest.mark.parametrize("log", LOGS, ids=lambda path: path.stem)


def longest_stage(log, name):
    """The label and the operators, longest first, of the stage that took most of a query."""
    return query(
        log,
        f"""SELECT label, t.* FROM operator_times t JOIN (
              SELECT s.stage_id, s.label FROM stages s JOIN executions e USING (sql_id)
              WHERE e.description = '{name}' ORDER BY executor_run_time DESC LIMIT 1
            ) USING (stage_id) ORDER BY time_ms DESC""",
    )


@pytest.mark.parametrize("log", [*LOGS, TESTDATA / "logs/skew-join-hot-user/problem.zstd"])
def test_the_operators_of_a_stage_add_up_to_its_time(log):
    stages = query(
        log,
        """SELECT executor_run_time AS whole, sum(time_ms) AS parts,
                  min(time_ms - timer_ms) AS least
           FROM stages LEFT JOIN operator_times USING (stage_id, attempt_id)
           WHERE stages.sql_id IS NOT NULL GROUP BY stage_id""",
    )
    assert len(stages) > 2
    for stage in stages:
        assert stage["parts"] == pytest.approx(stage["whole"])
        assert stage["least"] >= 0


@each_version
def test_a_sort_gets_its_own_timer_and_not_the_time_of_its_pipeline(log):
    operators = longest_stage(log, "exploding join")
    sorts = [one for one in operators if one["name"] == "Sort"]
    join = next(one for one in operators if one["name"] == "SortMergeJoin")
    assert len(sorts) == 2 and not join["measured"]
    for sort in sorts:
        assert sort["measured"] and sort["time_ms"] == sort["timer_ms"] < join["time_ms"]


@each_version
def test_a_stage_is_named_after_the_expand_or_the_python_that_took_its_time(log):
    assert longest_stage(log, "cube")[0]["label"] == "expand and aggregate of sales"
    first = longest_stage(log, "python")[0]
    assert first["label"] == "Python function checksum" and first["name"].endswith("EvalPython")


@each_version
def test_stages_keep_their_operators_when_the_final_plan_is_empty(log):
    rows = query(
        log,
        """SELECT o.name, o.text FROM operators o JOIN executions e USING (sql_id)
           WHERE e.description = 'emptied' AND o.kind IN ('local_data', 'join')
           ORDER BY operator_id""",
    )
    assert "Empty" in rows[0]["name"] or "<empty>" in rows[0]["text"]
    stages = query(
        log,
        """SELECT s.label FROM stages s JOIN executions e USING (sql_id)
           WHERE e.description = 'emptied'""",
    )
    assert {stage["label"] for stage in stages} == {"scan of sales", "join of sales with sales"}


def test_the_time_table_gives_a_stage_its_own_duration_or_says_that_it_is_a_part():
    path = TESTDATA / "logs/skew-join-hot-user/problem.zstd"
    durations = {
        stage["stage_id"]: stage["ms"]
        for stage in query(
            path,
            """SELECT stage_id, completion_time - min(launch_time) AS ms
               FROM stages JOIN tasks USING (stage_id) GROUP BY stage_id""",
        )
    }
    named = [part for part in run_json("diagnose", path)["time"] if len(part["stage_ids"]) == 1]
    assert named
    for part in named:
        whole = durations[part["stage_ids"][0]]
        assert ("part of stage" in part["label"]) == (part["duration_ms"] < 0.99 * whole)
        assert part["duration_ms"] <= whole
