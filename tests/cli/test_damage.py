"""Damage is survived and stated, and input past a limit costs little time or memory."""

import bz2
import gzip
import json

import pytest
from harness import query, run
from log_editor import Log
from packaging_tools import (
    CODECS,
    MIB,
    capped,
    clean_summary,
    lines,
    loss,
    parts,
    piped,
    plain,
    summary,
    with_line,
    write,
    zipped,
)


def without(event):
    """The log without the first event of a kind."""
    lost = next(line for line in lines() if event in line[:90])
    return plain().replace(lost, b"")


def rolled(*numbers, suffix=""):
    names = [f"events_{numbers[0]}_app{suffix}", *(f"events_{n}_app" for n in numbers[1:])]
    return {name: parts(4)[number - 1] for name, number in zip(names, numbers, strict=True)}


def garbled(data):
    middle = len(data) * 2 // 3
    return data[:middle] + bytes(40) + data[middle + 40 :]


DAMAGE = {
    "the last line is cut short": lambda: plain()[:-20],
    "no application end": lambda: without(b"ApplicationEnd"),
    "no application start": lambda: without(b"ApplicationStart"),
    "line 1 is damaged": lambda: plain()[100:],
    "line 4 is damaged": lambda: with_line(lines()[-4][:60]),
    "2 lines are damaged": lambda: with_line(b"WARN NativeCodeLoader: no library\n\0\0\0"),
    "gzip data is cut short": lambda: gzip.compress(plain())[:-900],
    "bzip2 data is cut short": lambda: b"".join(map(bz2.compress, parts(2)))[:-900],
    "zstd data is cut short": lambda: (CODECS / "closed.zstd").read_bytes()[:-900],
    "lz4 data is cut short": lambda: (CODECS / "closed.lz4").read_bytes()[:-900],
    "lzf data is cut short": lambda: (CODECS / "closed.lzf").read_bytes()[:-900],
    "snappy data is cut short": lambda: (CODECS / "closed.snappy").read_bytes()[:-900],
    "lz4 data is corrupt": lambda: garbled((CODECS / "small-blocks.lz4").read_bytes()),
    "gzip data is corrupt": lambda: garbled(b"".join(map(gzip.compress, parts(5)))),
    "some of the gzip data": lambda: bytes(512).join(map(gzip.compress, parts(2))),
    "the archive is damaged": lambda: zipped({"log": plain()})[:-900],
    "part 3 of the log is missing": lambda: rolled(1, 2, 4),
    "parts 1 to 2 of the log are missing": lambda: rolled(3, 4),
    "compacted the log up to part 3": lambda: rolled(1) | rolled(3, 4, suffix=".compact"),
    "events_2_app was left out": lambda: rolled(1, 3, 4) | {"events_2_app": bytes(100)},
    "lacks the end of 1 of the": lambda: without(b"TaskEnd"),
    "no start event for 1 task": lambda: without(b"TaskStart"),
    "no start event for 1 stage": lambda: without(b"StageSubmitted"),
    "no start event for 1 job": lambda: without(b"JobStart"),
    "no start event for 1 SQL execution": lambda: without(b"SQLExecutionStart"),
    "no end event for 1 stage": lambda: without(b"StageCompleted"),
    "no end event for 1 job": lambda: without(b"JobEnd"),
}


@pytest.mark.parametrize("statement", DAMAGE)
def test_damage_is_stated_and_the_rest_is_diagnosed(tmp_path, statement):
    log = write(tmp_path / "log", DAMAGE[statement]())
    done = run("diagnose", log, "--format", "json")
    read = json.loads(done.stdout)["input"]
    assert not read["complete"]
    assert statement in " ".join(read["warnings"])
    assert statement in done.stderr


def test_a_damaged_line_costs_no_other(tmp_path):
    log = write(tmp_path / "log", with_line(b'{"Event":"SparkListenerTaskEnd","Stage ID":0,"Ta'))
    assert summary(log) == clean_summary() | {"complete": False}


def test_a_repeated_stretch_is_counted_once(tmp_path):
    first, second = parts(2)
    assert summary(write(tmp_path / "log", first + second + second)) == clean_summary()


def test_a_number_that_no_task_can_have_is_damage(tmp_path):
    log = plain().replace(b'"Executor Run Time":', b'"Executor Run Time":99999999999999', 1)
    assert "is damaged" in loss(write(tmp_path / "log", log))


@pytest.mark.parametrize("bad", [b"\xff", b"\\ud800"])
def test_what_is_not_unicode_becomes_a_replacement_character(tmp_path, bad):
    log = write(tmp_path / "log", plain().replace(b'"App Name":"', b'"App Name":"' + bad))
    assert query(log, "SELECT name FROM application")[0]["name"].startswith("\ufffd")
    assert summary(log) == clean_summary()


def long_line(mebibytes):
    """The log, packed, with an event whose one string is so long."""
    head, tail = with_line(b'{"Event":"Long","text":"@@"}').split(b"@@")
    return piped("zstd", head) + piped("zstd", b"x" * MIB) * mebibytes + piped("zstd", tail)


def nested_line(depth):
    return with_line(b'{"Event":"Deep","value":' + b"[" * (depth - 1) + b"]" * (depth - 1) + b"}")


def deep_plan(depth):
    node = b'{"nodeName":"Project","simpleString":"Project [a#1]","children":['
    plan = node * depth + b"]}" * depth
    event = (
        b'{"Event":"org.apache.spark.sql.execution.ui.SparkListenerSQLExecution%s,"executionId":99}'
    )
    return with_line(event % (b'Start","sparkPlanInfo":' + plan) + b"\n" + event % b'End"')


def wrapped(pack, times):
    data = plain()
    for _ in range(times):
        data = pack(data)
    return data


def in_zip(data):
    return zipped({"inner": data})


WITHIN_LIMITS = {
    "line": lambda: long_line(30),
    "nesting": lambda: nested_line(5000),
    "brackets in a string": lambda: with_line(b'{"Event":"Text","text":"\\"%s"}' % (b"[" * 9000)),
    "plan depth": lambda: deep_plan(2000),
    "archives": lambda: wrapped(in_zip, 4),
    "codecs": lambda: wrapped(gzip.compress, 4),
}

SKIPPED = {
    "line 4 is longer than the limit": lambda: long_line(129),
    "line 4 is nested deeper than the limit": lambda: nested_line(1_000_000),
    "deeper than the limit of 2000 levels": lambda: deep_plan(2001),
}

REFUSED = {
    "nested more than 4 deep": lambda: wrapped(in_zip, 5),
    "more than 4 layers of compression": lambda: wrapped(gzip.compress, 5),
    "more than 1000 times its size": lambda: long_line(50_000),
    "that are not events": lambda: piped("zstd", with_line(b"x\n" * 1_100_000)),
    "more than 100000 members": lambda: zipped({f".{n}": b"" for n in range(100_001)}),
    "for a plan dump": lambda: piped("zstd", b"x" * MIB) * 65,
}


@pytest.mark.parametrize("limit", WITHIN_LIMITS)
def test_input_within_a_limit_is_read_without_a_word(tmp_path, limit):
    assert capped(write(tmp_path / "log", WITHIN_LIMITS[limit]()), status=0) == ""


@pytest.mark.parametrize("statement", SKIPPED)
def test_an_event_past_a_limit_is_skipped(tmp_path, statement):
    log = write(tmp_path / "log", SKIPPED[statement]())
    assert statement in capped(log, status=0)
    assert summary(log) == clean_summary() | {"complete": False}


@pytest.mark.parametrize("statement", REFUSED)
def test_input_past_a_limit_is_refused(tmp_path, statement):
    assert statement in capped(write(tmp_path / "log", REFUSED[statement]()), status=2)


def test_an_executor_gets_the_first_host_that_any_task_names(tmp_path):
    edited = Log("pruning-cast-blocks-pushdown").remove("ExecutorAdded", "BlockManagerAdded")
    del edited.one("TaskStart")["Task Info"]["Host"]
    assert query(edited.save(tmp_path), "SELECT DISTINCT host FROM tasks") == [
        {"host": "localhost"}
    ]


def test_whole_numbers_with_a_point_are_the_same_numbers(tmp_path):
    events = [json.loads(line, parse_int=float) for line in lines()]
    as_reals = "".join(json.dumps(event, separators=(",", ":")) + "\n" for event in events)
    (tmp_path / "reals").write_text(as_reals)
    (tmp_path / "integers").write_bytes(plain())
    for table in ("operators", "stages", "tasks"):
        rows = query(tmp_path / "integers", f"SELECT * FROM {table}")
        assert rows and query(tmp_path / "reals", f"SELECT * FROM {table}") == rows
