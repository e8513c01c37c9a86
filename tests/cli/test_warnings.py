"""A person sees a warning once, and a program that reads standard error gets every one."""

import os
import pty
import subprocess

import pytest
from harness import BINARY, run
from packaging_tools import plain

CUT = "the last line is cut short"
NO_END = "the log has no application end"


@pytest.fixture
def cut(tmp_path):
    (tmp_path / "whole").write_bytes(plain())
    (tmp_path / "cut").write_bytes(plain()[:-20])
    return tmp_path / "cut"


def on_terminal(*args):
    reader, writer = pty.openpty()
    shown = b""
    with subprocess.Popen([BINARY, *map(str, args)], stdout=writer, stderr=writer):
        os.close(writer)
        try:
            while block := os.read(reader, 4096):
                shown += block
        except OSError:  # Linux ends a terminal's output so.
            pass
    os.close(reader)
    return " ".join(shown.decode().split())


@pytest.mark.parametrize("command", ["diagnose", "simulate", "gate"])
def test_a_terminal_shows_each_warning_once(cut, command):
    flags = ["--baseline", cut.with_name("whole")] if command == "gate" else []
    shown = on_terminal(command, cut, *flags)
    assert shown.count(CUT) == shown.count(NO_END) == 1


def test_a_terminal_shows_the_warnings_when_it_gets_no_result(cut):
    assert on_terminal("diagnose", cut, "--output", cut.with_name("result")).count(CUT) == 1
    assert on_terminal("diagnose", cut, "--output", cut.with_name("no") / "file").count(CUT) == 1
    assert on_terminal("diagnose", cut, "--history", cut.with_name("missing")).count(CUT) == 1


def test_standard_error_on_its_own_has_every_warning(cut):
    done = run("diagnose", cut)
    assert CUT in done.stderr and NO_END in done.stderr and CUT in done.stdout
