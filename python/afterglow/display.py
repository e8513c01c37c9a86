"""Shows a diagnosis at a prompt and in a notebook, from its JSON alone."""

from __future__ import annotations

import html
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

_FINDINGS_IN_FULL = 3
_FINDINGS_LISTED = 10
_COLOURS = {"critical": "#d1242f", "warning": "#bf8700", "info": "#8c959f"}


def _duration(ms: int) -> str:
    """The same units as in the terminal."""
    if ms < 1000:
        return f"{ms} ms"
    for unit, length, below in (("s", 1000, 300), ("min", 60_000, 120)):
        if ms < length * below:
            return f"{ms / length:.1f} {unit}"
    return f"{ms / 3_600_000:.1f} h"


def _headline(finding: Mapping[str, Any]) -> str:
    parts = [finding["severity"].upper(), finding["rule"]]
    saving = finding["saving"]
    if saving and saving["wall_ms"] > 0:
        low, high = (_duration(max(saving[end], 0)) for end in ("low_ms", "high_ms"))
        if 10 * saving["low_ms"] < saving["high_ms"]:
            parts.append(f"saves up to {high} (unproven)")
        else:
            spread = "" if low == high else f" ({low} to {high})"
            parts.append(f"saves {_duration(saving['wall_ms'])}{spread}")
    return ", ".join(parts)


def _body(finding: Mapping[str, Any]) -> Iterator[tuple[bool, str]]:
    """Each paragraph after the message, and whether it is code."""
    location = finding.get("location")
    places = [f"{location['file']}:{location['line']}"] if location else []
    if places or finding["where"]:
        yield False, "Where: " + ", ".join(filter(None, [*places, finding["where"]]))
    for detail in finding["details"]:
        yield False, detail
    for fix in finding["fixes"][:1]:
        sketch = fix["safety"] == "sketch" and fix["code"]
        lead = "Fix (a sketch; adapt it before you use it): " if sketch else "Fix: "
        yield False, lead + fix["summary"]
        code = [f"--conf {key}={value}" for key, value in fix["conf"].items()] + [fix["code"]]
        if any(code):
            yield True, "\n".join(filter(None, code))
        if fix["condition"]:
            yield False, "Condition: " + fix["condition"]


class ShownDiagnosis(dict[str, Any]):
    """The JSON of `diagnose`, which shows its verdict and findings. `dict()` of it shows all."""

    def _opening(self) -> list[str]:
        name = (self["application"] or {}).get("name")
        verdict = f"{name}: {self['verdict']}" if name else self["verdict"]
        return [verdict, *(f"Warning: {warning}" for warning in self["input"]["warnings"])]

    def _closing(self) -> list[str]:
        more = len(self["findings"]) - _FINDINGS_LISTED
        return [f'{more} more in ["findings"].'] if more > 0 else []

    def _listed(self) -> Iterator[tuple[int, Mapping[str, Any]]]:
        return enumerate(self["findings"][:_FINDINGS_LISTED], 1)

    def __repr__(self) -> str:
        def prose(text: str, indent: str = "   ") -> str:
            return textwrap.fill(text, 100, initial_indent=indent, subsequent_indent=indent)

        lines = [prose(text, "") for text in self._opening()]
        for number, finding in self._listed():
            lines += ["", f"{number}. {_headline(finding)}", prose(finding["message"])]
            for is_code, text in _body(finding) if number <= _FINDINGS_IN_FULL else ():
                lines.append(textwrap.indent(text, " " * 7) if is_code else prose(text))
        shown = "\n".join(lines + self._closing())
        # A terminal must not act on control characters from a log.
        return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in shown)

    def _repr_html_(self) -> str:
        def element(tag: str, text: str) -> str:
            return f"<{tag}>{html.escape(text)}</{tag}>"

        parts = [element("p", text) for text in self._opening()]
        for number, finding in self._listed():
            parts += [
                f"<details{' open' * (number <= _FINDINGS_IN_FULL)} "
                f'style="border-left:4px solid {_COLOURS[finding["severity"]]};'
                'padding-left:.8em;margin:.8em 0"><summary>',
                element("b", f"{number}. {_headline(finding)}"),
                f"<br>{html.escape(finding['message'])}</summary>",
                *(element("pre" if is_code else "p", text) for is_code, text in _body(finding)),
                "</details>",
            ]
        parts += [element("p", text) for text in self._closing()]
        # The classes keep a notebook from reading the dollar signs of a name as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
