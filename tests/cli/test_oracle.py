"""Replays the plans that the oracle recorded: a fix changes only with a new run on real Spark."""

import re

import pytest
from harness import BINARY, ROOT
from oracle import records
from oracle.printed import LANGUAGES
from oracle.queries import case_named
from whole_jobs.fixes import JOB_ACTIONS

RECORDS = records.read()
VERSIONS = sorted({record.plan.spark for record in RECORDS})


def described(case, then, now):
    lines = [f"{case}: {case_named(case).sql()}"]
    for label, fixes, others in (("passed", then, now), ("now", now, then)):
        lines += [f"--- {label}: " + "\n".join(fix) for fix in fixes if fix not in others][:1]
    return "\n".join(lines)


@pytest.mark.parametrize("spark", VERSIONS)
def test_each_fix_is_the_one_that_passed_on_real_spark(spark):
    changed = records.changed(BINARY, spark)
    assert not changed, (
        f"The fixes of {len(changed)} cases changed. With PySpark {spark}, run "
        "`scripts/oracle --changed`.\n" + described(min(changed), *changed[min(changed)])
    )


def test_both_versions_and_all_languages_are_recorded():
    assert {version[:3] for version in VERSIONS} == {"3.5", "4.1"}
    assert {fix[1] for record in RECORDS for fix in record.fixes} == set(LANGUAGES)


def test_the_manual_has_the_figures_of_the_record():
    manual = " ".join((ROOT / "docs/fixes.md").read_text().split())
    passed = sum(len(record.fixes) for record in RECORDS if record.pairs)
    assert f"records {len(RECORDS):,} queries" in manual
    assert f"**{passed:,} printed fixes gave the same rows" in manual


def test_every_action_has_passed():
    catalog = (ROOT / "src/fix/action_kinds.cpp").read_text()
    actions = set(re.findall(r'all\.add\(\s*\w+,\s*\{"(\w+)"', catalog))
    passed = {pair["action"] for record in RECORDS for pair in record.pairs}
    # These print no code. Real Spark ran their patches in testdata/patching/rewrites.
    patches = {"compute_once", "join_after_totals", "count_by_sets"}
    assert passed | JOB_ACTIONS | patches == actions
