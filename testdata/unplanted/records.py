"""What the lab keeps of each job. It holds no query text."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

RESULTS = Path(__file__).resolve().parent / "results.jsonl"
# Runs of one job differ by about this much, so a smaller change is neither help nor harm.
NOISE = 0.05


@dataclass
class Finding:
    """A warning of the original run. A line is `file:line`, or empty.

    `line_with_call_sites` is None if the run with call sites did not have this finding.
    """

    rule: str
    safety: str
    patched: bool
    line: str
    line_with_call_sites: str | None


@dataclass
class Round:
    """One call of `afterglow fix`, and the run after it."""

    rules: list[str]
    saving_ms: int
    low_ms: int
    high_ms: int
    before_ms: int
    after_ms: int
    fault: str = ""
    effect: str = ""


@dataclass
class Record:
    name: str
    late: bool
    is_sql: bool
    is_pipeline: bool
    original_ms: int
    reference_ms: int | None = None
    warnings: list[Finding] = field(default_factory=list)
    rounds: list[Round] = field(default_factory=list)

    @property
    def patched_ms(self) -> int:
        """A patch that fails, or changes the rows, gains nothing."""
        if not self.rounds or self.rounds[-1].fault:
            return self.original_ms
        return self.rounds[-1].after_ms

    @property
    def got_slower(self) -> bool:
        return self.patched_ms > self.original_ms * (1 + NOISE)


def load(path: Path) -> list[Record]:
    records = []
    for line in path.read_text(encoding="utf-8").splitlines() if path.exists() else []:
        fields = json.loads(line)
        fields["warnings"] = [Finding(**warning) for warning in fields["warnings"]]
        fields["rounds"] = [Round(**step) for step in fields["rounds"]]
        records.append(Record(**fields))
    return records


def save(path: Path, record: Record) -> None:
    by_name = {old.name: old for old in load(path)} | {record.name: record}
    lines = (json.dumps(asdict(by_name[name])) + "\n" for name in sorted(by_name))
    path.write_text("".join(lines), encoding="utf-8")
