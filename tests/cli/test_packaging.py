"""However a log is packed or saved, it reads the same."""

import bz2
import gzip
import json
import os
import pty
import subprocess
import time

import pytest
from harness import BINARY, CORPUS, needs_corpus, run, run_json
from packaging_tools import (
    CODECS,
    as_attempt,
    clean_summary,
    lines,
    parts,
    piped,
    plain,
    refusal,
    rewritten,
    summary,
    tarred,
    with_line,
    write,
    zipped,
)

CLUTTER = {
    "__MACOSX/eventlog_v2_app/._events_1_app.zstd": b"\0\5\x16\7",
    "eventlog_v2_app/.DS_Store": b"\0\0\0\1Bud1",
    "eventlog_v2_app/.events_1_app.zstd.crc": b"crc\0",
    "eventlog_v2_app_$folder$": b"",
}


def rolling():
    """Eleven parts, so that their order as text is wrong; and the last comes first."""
    numbered = reversed(list(enumerate(parts(11), 1)))
    files = {f"eventlog_v2_app/events_{n}_app.zstd": piped("zstd", data) for n, data in numbered}
    return files | {"eventlog_v2_app/appstatus_app": b""} | CLUTTER


def databricks():
    first, second, last = parts(3)
    return {
        "cluster/context/eventlog": last,
        "cluster/context/eventlog-2024-02-01--00-00.gz": gzip.compress(second),
        "cluster/context/eventlog-2024-01-31--23-00.gz": gzip.compress(first),
    }


def spark_codec(name):
    return lambda: (CODECS / f"closed.{name}").read_bytes()


def stored_lz4_block():
    return (len(plain()) | 1 << 31).to_bytes(4, "little") + plain()


FILES = {
    **{codec: spark_codec(codec) for codec in ("lz4", "lzf", "snappy", "zstd")},
    "zstd in one frame": lambda: piped("zstd -3", plain()),
    "gzip members": lambda: b"".join(map(gzip.compress, parts(3))),
    "gzip padded with zeros": lambda: gzip.compress(plain()) + bytes(512),
    "lz4 tool": lambda: b"\x04\x22\x4d\x18\x60\x70\x73" + stored_lz4_block() + bytes(4),
    "bzip2 streams": lambda: b"".join(map(bz2.compress, parts(2))),
    "gzip around lz4": lambda: gzip.compress(spark_codec("lz4")()),
    "parts joined by cat": lambda: gzip.compress(parts(2)[0]) + parts(2)[1],
    "zip": lambda: zipped({"app.snappy": spark_codec("snappy")(), "README": b"my log\n"}),
    "zip of a rolling log": lambda: zipped(rolling()),
    "tar.gz of a rolling log": lambda: gzip.compress(tarred(rolling())),
    "zip of Databricks parts in a tar": lambda: tarred({"./logs.zip": zipped(databricks())}),
    "CRLF and BOM": lambda: b"\xef\xbb\xbf" + plain().replace(b"\n", b"\r\n"),
    "blank lines": lambda: b"\n" + plain().replace(b"\n", b"\n \n\n"),
    "no last line feed": lambda: plain().rstrip(),
    "sorted keys and spaces": lambda: rewritten(sort_keys=True),
    "indented": lambda: rewritten(indent=2),
}


@pytest.mark.parametrize("packaging", FILES)
def test_a_file_is_known_by_its_content_on_disk_and_in_a_pipe(tmp_path, packaging):
    content = FILES[packaging]()
    assert summary(write(tmp_path / "misnamed.gz.inprogress", content)) == clean_summary()
    assert summary("-", stdin=content) == clean_summary()


@pytest.mark.parametrize("layout", [rolling, databricks])
def test_the_parts_of_a_folder_are_one_log(tmp_path, layout):
    assert summary(write(tmp_path, layout())) == clean_summary()


@pytest.mark.parametrize("pack", [bytes, lambda log: tarred({"log": log})])
def test_a_long_pipe_is_read_to_its_end(pack):
    log = with_line(b'{"Event":"Filler","text":"%s"}' % (b"x" * 5_000_000))
    assert summary("-", stdin=pack(log)) == clean_summary()


def test_the_holes_of_a_sparse_member_are_zeros(tmp_path):
    first, last = parts(2)
    with (tmp_path / "log").open("wb") as log:
        log.write(first)
        log.seek(100_000, os.SEEK_CUR)
        log.write(b"\n" + last)
    subprocess.run(["tar", "-cSf", "log.tar", "log"], cwd=tmp_path, check=True)
    assert summary(tmp_path / "log.tar") == clean_summary() | {"complete": False}


def test_the_last_attempt_is_read_unless_another_is_named(tmp_path):
    logs = write(tmp_path / "logs.zip", zipped({f"app_{n}": as_attempt(n) for n in (10, 2, 1)}))
    last = run_json("diagnose", logs)
    assert last["application"]["attempt"] == "10"
    assert last["input"]["complete"]
    assert "attempt 10, the last of 3" in last["input"]["warnings"][0]
    assert run_json("diagnose", logs, "--attempt", 2)["application"]["attempt"] == "2"
    assert "no attempt 3, only 1, 2, 10" in refusal(logs, "--attempt", 3)


def test_two_applications_are_never_mixed(tmp_path):
    other = plain().replace(b'"App ID":"', b'"App ID":"other-')
    assert "2 logs" in refusal(write(tmp_path / "folder", {"a": plain(), "b": other}))
    assert "joined" in refusal(write(tmp_path / "joined", plain() + other))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: b"", "empty"),
        (lambda: gzip.compress(b""), "empty"),
        (lambda: zipped({}), "contains no file"),
        (lambda: bytes(range(256)), "binary"),
        (lambda: plain()[:15], "cut short"),
        (lambda: plain().replace(b"\n", b"\r"), "end in CR alone"),
        (lambda: b"\xfd7zXZ\0", "xz -dc"),
        (lambda: b"[" + b",".join(lines()) + b"]", "jq -c"),
        (lambda: b"<html><body>404</body></html>", "event log"),
        (lambda: {"eventlog_v2_app/appstatus_app": b""}, "no events_"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(tmp_path, content, cause):
    source = write(tmp_path / "input", content())
    assert cause in refusal(source).replace(str(source), "")


def test_a_missing_file_and_a_remote_one_are_refused():
    assert "No such file" in refusal("nowhere")
    assert "pipe it in" in refusal("s3://bucket/log")


def test_a_slow_read_shows_progress_on_a_terminal_and_then_clears_it():
    terminal, stderr = pty.openpty()
    command = [BINARY, "query", "-", "SELECT 1"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr
    ) as child:
        # More than a pipe holds, so the program has started by the time that it is written.
        child.stdin.write(b"".join(lines()[:-1]) + b" " * 200_000)
        child.stdin.flush()
        time.sleep(1.1)
        child.communicate(lines()[-1])
    shown = os.read(terminal, 4096)
    os.close(stderr)
    os.close(terminal)
    assert shown.startswith(b"\rReading")
    assert shown.endswith(b"\r\x1b[K")


@needs_corpus
def test_the_corpus_gives_the_same_bytes_at_any_thread_count():
    logs = sorted((CORPUS / "eventlogs").iterdir())
    assert logs
    for log in logs:
        one, four = (
            run("diagnose", log, "--all", "--format", "json", "--threads", n) for n in (1, 4)
        )
        assert (one.stdout, one.stderr) == (four.stdout, four.stderr), log
        assert json.loads(one.stdout)["input"]["kind"] == "eventlog"
