"""Gates every query that the tests run. It does nothing until `afterglow_baseline` is set."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any

import pytest

from .commands import command_line
from .program import Error, run
from .recording import HEADER, Recorder
from .table_sizes import TableSizes, read_sizes

UPDATE = "--afterglow-update"


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("afterglow_baseline", "the baseline file to gate the tests' queries against")
    parser.addini("afterglow_plans", "the folder for the recorded plans", default="plans")
    parser.addini("afterglow_sizes", "production's table sizes: a JSON file, or an event log")
    parser.addoption(UPDATE, action="store_true", help="make the tests' queries the baseline")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "afterglow(record=True, **expected): what the test's plans must do, "
        "such as prunes='sales.day' or max_shuffles=2",
    )
    if config.getini("afterglow_baseline"):
        try:
            config.pluginmanager.register(Gate(config), "afterglow-gate")
        except (Error, ImportError) as error:
            raise pytest.UsageError(f"afterglow: {error}") from error
    elif config.getoption(UPDATE):
        raise pytest.UsageError(f"{UPDATE} needs afterglow_baseline in pytest's settings")


class Gate:
    """Tests are gated together at the end, so that a query which moved to another still matches."""

    def __init__(self, config: pytest.Config) -> None:
        root = config.rootpath
        self._config = config
        self._baseline = root / config.getini("afterglow_baseline")
        self._plans = root / config.getini("afterglow_plans")
        sizes = config.getini("afterglow_sizes")
        self._production = root / sizes if sizes and not sizes.endswith(".json") else None
        known = TableSizes(read_sizes(root / sizes) if sizes else {})
        self._recorder = Recorder(root, known, self._is_test)
        self._recorder.install()
        config.add_cleanup(self._recorder.uninstall)
        self._is_worker = hasattr(config, "workerinput")
        self._ran_all = not config.getoption("file_or_dir")
        self._report = ""

    def _is_test(self, file: str) -> bool:
        patterns = [*self._config.getini("python_files"), "conftest.py"]
        return any(Path(file).match(pattern) for pattern in patterns)

    def _recordings(self) -> list[Path]:
        def is_own(path: Path) -> bool:
            with path.open("rb") as file:
                return file.readline() == HEADER.encode()

        return sorted(filter(is_own, self._plans.rglob("*.txt")))

    def _path_for(self, item: pytest.Item) -> Path:
        file, _, test = item.nodeid.partition("::")
        # Other signs become their codes, so that no two tests share a file.
        name = re.sub(r"[^\w.\[\]-]", lambda sign: f"%{ord(sign[0]):02X}", test.replace("::", "."))
        return Path(self._plans, file.removesuffix(".py").replace("../", ""), f"{name}.txt")

    def pytest_sessionstart(self) -> None:
        if not self._is_worker and not self._config.getoption("collectonly"):
            for path in self._recordings():
                path.unlink()

    def pytest_deselected(self) -> None:
        self._ran_all = False

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._ran_all &= report.passed

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_setup(self) -> None:
        """After the fixtures, whose queries only make the test's data."""
        self._recorder.start()

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> None:
        """After the test, and only if it passed."""
        marker = item.get_closest_marker("afterglow")
        expected = dict(marker.kwargs) if marker else {}
        if not expected.pop("record", True):
            return
        text = self._recorder.finish()
        if expected and not text:
            pytest.fail("afterglow: the test ran no query that reads a table", pytrace=False)
        if not text:
            return
        path = self._path_for(item)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes((HEADER + text).encode())
        if expected:
            pairs = [
                f"{key}={value}"
                for key, values in expected.items()
                for value in (values if isinstance(values, (list, tuple)) else [values])
            ]
            # The config file's own expectations are about all tests, and are checked at the end.
            done = run(command_line("gate", [path], expect=pairs, config=os.devnull))
            if done.returncode != 0:
                pytest.fail(done.stdout, pytrace=False)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._is_worker or self._config.getoption("collectonly"):
            return
        try:
            passed = self._judge(session)
        except Error as error:
            self._report, passed = str(error), False
        if not passed and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def _judge(self, session: pytest.Session) -> bool:
        update = self._config.getoption(UPDATE)
        whole = self._ran_all and session.exitstatus == pytest.ExitCode.OK
        if not self._recordings():
            self._report = "No test ran a query that reads a table, so nothing was gated."
            return not whole
        if update and session.exitstatus != pytest.ExitCode.OK:
            self._report = "The baseline stays as it was, because not all tests passed."
            return False
        if update:
            run(command_line("baseline", [self._plans], output=self._baseline, update=not whole))
            self._report = f"{self._baseline.name} now has the queries of these tests. Commit it."
            return True
        if not self._baseline.exists():
            self._report = f"There is no baseline yet. To record one: pytest {UPDATE}"
            return False
        done = run(
            command_line(
                "gate", [self._plans], baseline=self._baseline, production=self._production
            )
        )
        report, accept, _ = done.stdout.partition("If these changes are intended")
        self._report = report.replace(f"{self._config.rootpath}/", "")
        if accept:
            self._report += f"If these changes are intended, run: pytest {UPDATE}"
        return done.returncode == 0

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._report:
            terminalreporter.write_sep("=", "afterglow")
            terminalreporter.write_line(self._report.rstrip())
