"""Gets afterglow's fixes for many plans at once. It needs no Spark."""

import json
import re
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
LANGUAGES = ("pyspark", "scala", "sql")
COMMENT = re.compile(r"^(?:#|//|--) (.*)\n", re.MULTILINE)
SIDE = re.compile(r"the (left|right|other) side")

Event = dict[str, Any]


@dataclass
class Plan:
    """What afterglow is given of one case: a dump, or the events of one SQL execution."""

    case: str
    spark: str
    asks: list[str]
    dump: str = ""
    events: list[Event] = field(default_factory=list)


@dataclass
class Fix:
    ask: str
    language: str
    code: str
    safety: str
    condition: str
    conf: dict[str, str]
    action: dict[str, Any]

    @property
    def comments(self) -> str:
        return " ".join(COMMENT.findall(self.code))

    def snapshot(self) -> list[str]:
        """Keeps of the comments only the sides that they name, so other words may change freely."""
        sides = "".join(f"[{side} side] " for side in SIDE.findall(self.comments))
        code = sides + COMMENT.sub("", self.code)
        return [self.ask, self.language, self.safety, self.condition, code]


def _log_of(plans: Sequence[Plan]) -> str:
    events: list[Event] = [
        {"Event": "SparkListenerLogStart", "Spark Version": plans[0].spark},
        {"Event": "SparkListenerApplicationStart", "App Name": "oracle", "Timestamp": 0},
    ]
    for number, plan in enumerate(plans):
        ids = {"executionId": number, "rootExecutionId": number, "time": 1}
        events += [event | ids for event in plan.events]
    events.append({"Event": "SparkListenerApplicationEnd", "Timestamp": 2})
    return "".join(json.dumps(event, separators=(",", ":")) + "\n" for event in events)


def _findings(binary: Path, text: str, language: str) -> list[dict[str, Any]]:
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        options = ["--rules", str(HERE / "rules"), "--config", str(HERE / "afterglow.toml")]
        options += ["--all", "--format", "json", "--language", language]
        done = subprocess.run([binary, "diagnose", file.name, *options], capture_output=True)
    if done.returncode != 0:
        raise RuntimeError(done.stderr.decode())
    return list(json.loads(done.stdout)["findings"])


def fixes_of(binary: Path, plans: Sequence[Plan]) -> dict[str, list[Fix]]:
    """The fixes that each case asks for, in every language. The plans are of one Spark version."""
    dumps = [plan for plan in plans if plan.dump]
    logged = [plan for plan in plans if not plan.dump]
    fixes: dict[str, list[Fix]] = {plan.case: [] for plan in plans}
    for group in filter(None, (dumps, logged)):
        text = "\n".join(plan.dump for plan in group) if group is dumps else _log_of(group)
        for language in LANGUAGES:
            for finding in _findings(binary, text, language):
                plan = group[finding["sql_id"]]
                fixes[plan.case] += [
                    Fix(
                        fix["summary"],
                        language,
                        *(fix[key] for key in ("code", "safety", "condition", "conf", "action")),
                    )
                    for fix in finding["fixes"]
                    # A fix without code is the same in every language, and counts once.
                    if fix["summary"] in plan.asks and (fix["code"] or language == LANGUAGES[0])
                ]
    return fixes
