"""The help, the man pages and the completions tell the same story."""

import os
import re
import subprocess

import pytest
from harness import ROOT, run

COMMANDS = re.findall(r"^  (\w+) ", run("--help").stdout, re.M)


def man_page(name):
    return (ROOT / "man" / name).read_text().replace("\\-", "-")


def help_flags(command):
    return dict(re.findall(r"^  (--[\w-]+)(?: ([A-Z=]+))? ", run(command, "--help").stdout, re.M))


def test_the_program_page_lists_every_command():
    listed = man_page("afterglow.1").split(".SH COMMANDS")[1].split(".SH")[0]
    assert "diagnose" in COMMANDS
    assert re.findall(r"^\.TP\n\.B (\w+)", listed, re.M) == COMMANDS


@pytest.mark.parametrize("command", COMMANDS)
def test_a_page_has_the_flags_and_formats_of_the_help(command):
    page = man_page(f"afterglow-{command}.1")
    assert dict(re.findall(r'^\.TP\n\.BI? (--[\w-]+)(?: " (.*)")?', page, re.M)) == help_flags(
        command
    )
    shown = " ".join(run(command, "--help").stdout.split())
    assert re.search(r"output format: ([a-z, ]+?) --", shown)[1] + "." in page
    assert f"Examples: afterglow {command} " in shown


def test_the_example_of_the_config_page_loads(tmp_path):
    config = tmp_path / "afterglow.toml"
    config.write_text(man_page("afterglow.toml.5").split(".nf\n")[1].split(".fi")[0])
    log = ROOT / "testdata/logs/skew-join-hot-user/problem.zstd"
    assert "USD" in run("simulate", log, "--config", config).stdout
    run("gate", "--baseline", log, log, "--config", config)


@pytest.mark.parametrize(
    ("words", "meant"),
    [
        (["diagnoze"], "diagnose"),
        (["diagnose", "x", "--failon", "info"], "--fail-on"),
        (["rules", "skew.jion"], "skew.join"),
        (["tables", "stage"], "stages"),
        (
            ["query", "testdata/logs/healthy-idle-shell/run.zstd", "SELECT stageid FROM stages"],
            "stage_id",
        ),
    ],
)
def test_a_slip_gets_a_suggestion(words, meant):
    assert f"did you mean {meant}?" in run(*words, status=2).stderr


def shell(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()


@pytest.fixture
def script(tmp_path):
    def write(name):
        if not any(os.access(f"{folder}/{name}", os.X_OK) for folder in os.get_exec_path()):
            pytest.skip(f"{name} is not installed")
        path = tmp_path / "_afterglow"
        path.write_text(run("--completions", name).stdout)
        return path

    return write


CASES = [
    ("diag", ["diagnose"]),
    ("diagnose log --fa", ["--fail-on"]),
    ("gate --format j", ["json", "junit"]),
]


@pytest.mark.parametrize(("line", "offered"), CASES)
def test_bash_completes(script, line, offered):
    call = """. "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
              _afterglow afterglow "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}" """
    assert shell("bash", "-c", call, "bash", script("bash"), "afterglow", *line.split()) == offered


@pytest.mark.parametrize(("line", "offered"), CASES)
def test_fish_completes(script, line, offered):
    call = "source $argv[1]; complete -C $argv[2] | cut -f1"
    assert shell("fish", "--no-config", "-c", call, script("fish"), f"afterglow {line}") == offered


@pytest.mark.parametrize(
    ("line", "word"), [("diag", "diagnose"), ("diagnose log --fa", "--fail-on")]
)
def test_zsh_completes(script, line, word):
    # zsh completes only in a terminal, so this types into one.
    call = """zmodload zsh/zpty; zpty z zsh -fi
              zpty -w z "fpath=(${1:h} \\$fpath); autoload compinit; compinit -uD"
              zpty -w z 'afterglow() { print -r "<<${@[-1]}>>"; exit }'
              zpty -w z "afterglow $2"$'\\t'; zpty -r z"""
    assert any(
        f"<<{word}>>" in said for said in shell("zsh", "-fc", call, "zsh", script("zsh"), line)
    )
