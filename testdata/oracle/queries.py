"""Seeded queries. A case is made from its name alone, so one can be run again by itself."""

import re
from collections.abc import Callable
from random import Random

from oracle.case import Case
from oracle.tables import ZONES

JOINS = ["JOIN", "JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN", "LEFT SEMI JOIN", "LEFT ANTI JOIN"]
SIDES = ["left", "right"]

# Tests of one table, with @ for its alias.
SALES_TESTS = r"""
@k > 1; @k IS NOT NULL; @k IS NULL; @k != 2; @k IN (1, 2, NULL); @k NOT IN (1, 5); @k <=> 2
@k % 2 = 0; @n - -1 > 2; @k / 2 > 0.6; @k div 2 = 1; try_add(@k, 1) > 1; try_divide(10, @k) > 2
@x > 1.25; @x * 0.1 <= 0.15; NOT isnan(@x); @m * 1.1 <= 110; @m BETWEEN 1 AND 2.5; round(@m) = 2
@s = 'ab'; @s = 'ab '; @s != ''; @s = 'null'; @s > '10'; @s IN ('a,b', 'ab'); @s = 'it\'s'
@s IN ('a,b', 'ab', 'a'); @s LIKE 'a\_%'; @s LIKE 'a_c'; @s LIKE '%b'; @s = 'a\\b'; @s = 'a"b'
upper(trim(@s)) = 'AB'; substr(@s, 1, 1) = '1'; length(@s) < 3; concat(@s, '-', @num) > 'ab-1'
coalesce(@s, 'ab') = 'ab'; @s RLIKE '^a'; replace(@s, 'b', '') = 'a'; @s != 'a AND b'
@num = 1; CAST(@num AS int) > 1; TRY_CAST(@num AS int) < 5; @d >= '2024-03-01'; year(@d) = 2024
year(add_months(@d, 10)) = 2025; to_date(@ts) = @d; hour(@ts) < 12; @ts < '2024-03-05 03:00:00'
@ts >= TIMESTAMP '2024-11-03 06:30:00Z'; to_date(@text_time) = '2024-03-05'; @ok; NOT @ok
date_format(@ts, 'yyyy-MM') = '2024-03'; @ok IS NOT TRUE; @`unit price` > 1; @`order` < 3
(@k = 1 OR @n = 2); NOT (@k = 1 AND @ok); CASE WHEN @ok THEN @k ELSE 10 END > 2
if(@k > 1, @s, 'ab') = 'ab'; nullif(@k, 1) < 5; greatest(@k, @n, 2) = 2; -@k < -1; @k - (@n - 1) > 0
"""
BANDS_TESTS = r"""
@lo > 0; @bs IS NOT NULL; @bs LIKE 'a%'; @hi IS NULL; @bid % 2 = 0; @`from` != 1; @mlo < 50.5
@dlo > DATE '2024-01-01'; coalesce(@bn, 0) < 3; (@lo = 1 OR @hi > 2); @xlo != 1
"""
PARTITION_TESTS = """
month > 9; month IN (2, 11); coalesce(month, 0) > 9; year * 100 + month >= 202403; year = 2024
greatest(month, 3) < 10; month IS NULL; if(k > 1, month, 2) < 10; month != 3; month BETWEEN 2 AND 11
"""
KEYS = """
l.k = r.lo; l.k = r.lo; l.n = r.lo; l.k <=> r.hi; l.s = r.bs; l.s <=> r.bs; l.x = r.xlo; l.m = r.mlo
l.d = r.dlo; to_date(l.ts) = r.dhi; l.ts = r.tlo; l.num = r.lo; l.k + 1 = r.hi; l.d <=> r.dlo
l.`unit price` = r.`from`; l.`order` = r.lo; upper(l.s) = upper(r.bs); coalesce(l.k, 0) = r.lo
substr(l.num, 1, 1) = r.bnum; l.text_time = r.dlo; l.k = r.xhi; year(l.d) = year(r.tlo)
"""
RANGES = """
l.k BETWEEN r.lo AND r.hi; l.n >= r.lo AND l.n < r.hi; r.xlo < l.x AND r.xhi >= l.x
l.m BETWEEN r.mlo AND r.mhi; l.d BETWEEN r.dlo AND r.dhi; l.ts >= r.tlo AND l.ts < r.thi
to_date(l.ts) BETWEEN r.dlo AND r.dhi; l.ts BETWEEN r.dlo AND r.dhi; r.lo BETWEEN l.k AND l.n
l.k BETWEEN r.lo - 1 AND r.lo + 2; l.num BETWEEN r.lo AND r.hi; l.s BETWEEN r.bs AND r.bnum
l.d BETWEEN r.dlo AND date_add(r.dlo, 7); l.`unit price` BETWEEN r.`from` AND r.hi
abs(l.k - r.lo) <= 2; abs(r.hi - l.k) < 1; abs(l.x - r.xlo) < 1.5; abs(l.m - r.mlo) <= 0.5
abs(l.n - r.bn) < 3; l.ts BETWEEN r.tlo AND r.tlo + INTERVAL 1 DAY; abs(datediff(l.d, r.dlo)) < 2
"""
TOTALS = """
count(*); count(@s); sum(@k); sum(@n); sum(@m); sum(@x); avg(@k); avg(@m); avg(@x); min(@s)
max(@ts); max(@x); min(@`unit price`); sum(@k * 2); sum(@m * @k); max(coalesce(@k, 7)); sum(@num)
sum(CASE WHEN @ok THEN 1 ELSE 0 END); count(CASE WHEN @k > 1 THEN @s END); max(@ok); try_sum(@n)
sum(if(@k > 1, @m, 0)); min(year(@d))
"""
MORE_TOTALS = "sum(@k) FILTER (WHERE @ok); count(*) FILTER (WHERE @n > 1); count(DISTINCT @k)"
WRAPPED_TESTS = r"""
to_date(ts) = '2024-03-05'; to_date(ts) = '2018-11-04'; to_date(ts) > '2024-03-05'; year(ts) = 2024
to_date(ts) <= '2024-11-02'; year(d) < 2024; year(d) >= 2024; year(add_months(d, 10)) = 2025
date_format(ts, 'yyyy-MM-dd') = '2024-03-05'; date_format(d, 'yyyyMM') = '202403'; month(d) = 3
date_format(ts, 'yyyyMMdd') = 20240305; date_trunc('month', ts) = '2024-03-01'; abs(k) = 3
date_trunc('day', ts) < '2024-03-05 03:00:00'; trunc(d, 'year') = '2024-01-01'; abs(`order`) = 3
trunc(d, 'MM') > '2024-02-01'; CAST(d AS string) = '2024-03-05'; substr(ts, 1, 10) = '2024-03-05'
substr(d, 1, 7) = '2024-03'; to_date(text_time) = '2024-03-05'; year(text_time) = 2024
to_date(text_time) < '2024-03-06'; CAST(text_time AS timestamp) >= '2024-03-05'; k + 1 = 3
substr(text_time, 1, 10) = '2024-03-05'; to_date(from_utc_timestamp(ts, 'PST')) = '2024-03-05'
CAST(k AS string) = '1'; CAST(k AS string) = '01'; CAST(n AS string) IN ('1', '10'); k + 5 < 7
CAST(n AS double) > 1; CAST(n AS int) = -1; CAST(m AS int) = 1; num = 1; num IN (1, 2); 3 - k = 1
CAST(num AS float) = 16777216; CAST(num AS double) = 10; TRY_CAST(num AS int) = 2; n - 1 >= 1
try_add(k, 1) > 2; 1 + `unit price` <= 2; m * 1.1 <= 110; k % 2 = 1; substr(s, 1, 2) = 'ab'
substr(s, 1, 3) = 'ab'; substr(s, 1, 2) = 'a_'; substr(s, 1, 2) = '日本'; substr(s, 1, 4) = '日本'
substr(s, 2, 1) = 'b'; left(s, 2) = 'a\\'; substr(s, 1, 3) = 'it\''; upper(s) = 'AB'
lower(s) IN ('ab', 'a'); upper(s) = 'ab'; trim(s) = 'ab'; rtrim(s) = 'ab '; ltrim(s) = ' ab'
trim(s) IN ('ab ', 'a'); coalesce(k, 0) = 1; coalesce(k, 1) IN (1, 2); coalesce(s, 'x') = 'ab'
coalesce(s, 'a,b') IN ('a,b', 'ab'); to_date(ts) <=> DATE '2024-03-05'; k + 1 <=> 2
CAST(d AS timestamp) < '2018-11-04 01:00:00'; date_trunc('day', ts) = '2018-11-04 01:00:00'
"""
TIME_TESTS = """
ts >= '2024-03-05' AND ts < '2024-03-06'; ts > '2024-03-05 01:00:00'; ts <= '2024-03-05'
ts < '2024-01-01'; to_date(ts) = '2024-03-05'; year(ts) = 2024; month(ts) = 3; month(ts) > 9
year(ts) = 2024 AND month(ts) IN (2, 11); ts BETWEEN '2023-12-31 12:00:00' AND '2024-02-29 01:00:00'
date_format(ts, 'yyyy-MM') >= '2024-03'; to_date(ts) IN ('2024-01-01', '2024-03-06'); day(ts) = 5
text_time > '2024-03-05'; text_time < '2024-03-05 00:00:00'; to_date(text_time) <= '2024-03-05'
d = '2024-03-05'; d > '2024-02-29'; year(add_months(ts, 10)) = 2025; ts < '2018-11-04 01:00:00'
date_trunc('month', ts) > '2024-02-15'; date_trunc('year', ts) <= '2024-01-01'
to_date(from_utc_timestamp(ts, 'Asia/Tokyo')) = '2024-03-06'; NOT (ts < '2024-03-05')
"""


def items(pool: str) -> list[str]:
    return [item for line in pool.strip().splitlines() for item in line.split("; ")]


def pick(rng: Random, pool: str, alias: str = "") -> str:
    return rng.choice(items(pool)).replace("@", alias and alias + ".")


def totals(rng: Random, count: int, alias: str = "", pool: str = TOTALS + MORE_TOTALS) -> list[str]:
    return [total.replace("@", alias and alias + ".") for total in rng.sample(items(pool), count)]


def sides(rng: Random) -> dict[str, str]:
    """Each side is a table, a filtered or computed one, or a relation that is no table."""
    computed = "k + 1 AS k, n, x, m * 2 AS m, lower(s) AS s, num, d, ts, text_time, ok"
    left = [
        f"SELECT * FROM sales WHERE {pick(rng, SALES_TESTS)}",
        f"SELECT * FROM sales WHERE {pick(rng, SALES_TESTS)}",
        f"SELECT id, {computed}, `unit price`, `order` FROM sales",
        "SELECT * FROM sales UNION ALL SELECT * FROM twins",
    ]
    right = [f"SELECT * FROM bands WHERE {pick(rng, BANDS_TESTS)}", "SELECT DISTINCT * FROM bands"]
    return {"left": rng.choice(["sales"] * 3 + left), "right": rng.choice(["bands"] * 4 + right)}


def with_more_tests(rng: Random, on: str) -> str:
    more = [pick(rng, SALES_TESTS, "l"), pick(rng, BANDS_TESTS, "r"), "l.id != r.bid", "l.n < r.hi"]
    return " AND ".join([on, *rng.sample(more, rng.choice([0, 0, 1, 1, 2]))])


def join_case(rng: Random, on: str, asks: list[str], joins: list[str] = JOINS) -> Case:
    join = rng.choice(joins)
    columns = "id, s, m" if "SEMI" in join or "ANTI" in join else "id, s, m, bid, dlo"
    query = f"SELECT {columns} FROM {{left}} l {join} {{right}} r ON {with_more_tests(rng, on)}"
    empty = rng.choice([""] * 10 + ["sales", "bands"])
    return Case(query, asks, sides(rng), f"SELECT {columns} FROM {{fixed}}", empty=empty)


def range_join(rng: Random, number: int) -> Case:
    return join_case(rng, nth(RANGES, number), ["bin_range_join"])


def or_join(rng: Random, number: int) -> Case:
    branches = [nth(KEYS, number), *(pick(rng, KEYS) for _ in range(rng.choice([1, 1, 2])))]
    branches[-1] = with_more_tests(rng, branches[-1])
    return join_case(rng, "(" + " OR ".join(branches) + ")", ["split_or_join"])


def hot_join(rng: Random, number: int) -> Case:
    on = " AND ".join([nth(KEYS, number), *([pick(rng, KEYS)] if rng.random() < 0.2 else [])])
    side = rng.choice(SIDES)
    if number % 2:
        return join_case(rng, on, [f"bypass_null_keys {side}"], [f"{side} JOIN", "FULL JOIN"])
    joins = ["JOIN", f"{side} JOIN", *(JOINS[-2:] if side == "left" else [])]
    return join_case(rng, on, [f"salt_join {side}"], joins)


def same_names(rng: Random, number: int) -> Case:
    on, ask = [
        ("l.k = r.k", "salt_join left"),
        ("l.k = r.n", "bypass_null_keys left"),
        ("(l.k = r.n OR l.s = r.s)", "split_or_join"),
        ("l.k BETWEEN r.k AND r.n", "bin_range_join"),
    ][number % 4]
    join = rng.choice(["LEFT JOIN", "FULL JOIN" if number % 4 in (1, 2) else "JOIN"])
    on += rng.choice(["", " AND l.id < r.id", " AND " + pick(rng, SALES_TESTS, "r")])
    query = f"SELECT l.id, l.m, r.id, r.d FROM {{left}} l {join} {{right}} r ON {on}"
    return Case(query, [ask], {"left": "sales", "right": rng.choice(["sales", "twins"])})


def not_in(rng: Random, number: int) -> Case:
    outer, inner = nth("k:lo; s:bs; k, s:lo, bs; n, d:hi, dlo; x:xlo; num:lo", number).split(":")
    where = rng.choice(["l.n = r.bn", "l.id > r.bid", "l.d = r.dhi AND r.lo > 0"])
    if "," in outer and rng.random() < 0.5:
        where = pick(rng, BANDS_TESTS, "r")
    query = f"SELECT id, s FROM {{left}} l WHERE ({outer}) NOT IN "
    query += f"(SELECT {inner} FROM {{right}} r WHERE {where})"
    return Case(query, ["use_anti_join"], sides(rng), "SELECT id, s FROM {fixed}")


def joined_totals(rng: Random, number: int) -> Case:
    keys = rng.sample(["r.bs", "r.hi", "l.ok", "year(l.d)", "l.x", "l.`unit price`"], number % 3)
    computed = totals(rng, rng.choice([1, 1, 2, 2, 0] if keys else [1, 2]), "l")
    query = f"SELECT {', '.join(keys + computed)} FROM {{left}} l {rng.choice(JOINS[:5])} "
    query += f"{{right}} r ON {with_more_tests(rng, pick(rng, KEYS))}"
    query += f" GROUP BY {', '.join(keys)}" if keys else ""
    return Case(query, ["pre_aggregate left"], sides(rng), empty=rng.choice([""] * 7 + ["bands"]))


def repeats(rng: Random, number: int) -> Case:
    select = nth("DISTINCT l.s, r.hi; max(l.m), min(r.dlo); count(DISTINCT r.bs); sum(l.k)", number)
    query = f"SELECT {select} FROM {{left}} l {rng.choice(JOINS[:5])} {{right}} r ON "
    query += with_more_tests(rng, pick(rng, KEYS))
    return Case(query, [f"deduplicate {rng.choice(SIDES)}"], sides(rng))


def self_join(rng: Random, number: int) -> Case:
    key, other = rng.choice(["k", "ok", "d", "`order`"]), nth("s; x; n; m; ts", number)
    part = rng.choice(["sales", f"SELECT * FROM sales WHERE {pick(rng, SALES_TESTS)}"])
    pairs = f"SELECT l.{key} FROM {{left}} l JOIN {{right}} r "
    pairs += f"ON l.{key} = r.{key} AND l.{other} != r.{other}"
    rest = "SELECT DISTINCT * FROM {fixed}"
    query = rest.replace("{fixed}", f"({pairs})")
    return Case(query, ["group_self_join"], {"left": part, "right": part}, rest)


def window(rng: Random, number: int) -> Case:
    keys = nth("k; s, ok; x; to_date(ts); `unit price`; m; k % 2", number)
    over = [f"{total} OVER (PARTITION BY {keys})" for total in totals(rng, 2, pool=TOTALS)]
    query = f"SELECT id, {over[0]} AS first_total, {over[1]} AS second_total FROM {{left}}"
    rest = "SELECT id, first_total, second_total FROM {fixed}"
    return Case(query, ["window_to_join"], {"left": sides(rng)["left"]}, rest)


def distinct_window(rng: Random, number: int) -> Case:
    keys = nth("k; s, ok; x; `unit price`; m, d", number)
    over = [f"{total} OVER (PARTITION BY {keys})" for total in totals(rng, 2, pool=TOTALS)]
    shown = rng.choice([f"{keys}, ", f"{keys}, ", ""])
    named = f"{over[0]} AS first_total, {over[1]} AS second_total"
    query = f"SELECT DISTINCT {shown}{named} FROM {{left}}"
    rest = f"SELECT DISTINCT {shown}first_total, second_total FROM {{fixed}}"
    return Case(query, ["window_to_group"], {"left": sides(rng)["left"]}, rest)


RUNNING_BOUNDS = """
r.d <= l.d; r.id < l.id; r.ts >= l.ts; r.d BETWEEN date_sub(l.d, 5) AND l.d; l.x >= r.x; r.s <= l.s
r.d > l.d; datediff(l.d, r.d) BETWEEN 1 AND 70; r.id > l.id - 4 AND r.id < l.id + 2; r.m >= l.m
r.d >= l.d - INTERVAL 1 DAY; l.id - r.id >= 3; r.ts < l.ts; r.x >= l.x - 1 AND r.x <= l.x
"""


def running_total(rng: Random, number: int) -> Case:
    keys = rng.choice([[], ["ok"], ["ok"], ["k"], ["`order`", "ok"]])
    on = " AND ".join([*(f"l.{key} = r.{key}" for key in keys), nth(RUNNING_BOUNDS, number)])
    join = rng.choice(["JOIN", "JOIN", "LEFT JOIN"])
    groups = rng.choice(["l.id", "l.k, l.d", "year(l.d)"])
    added = [*totals(rng, 2, "r", TOTALS), *rng.choice([[], ["max(l.n)"]])]
    query = f"SELECT {groups}, {', '.join(added)} FROM {{left}} l {join} {{right}} r ON {on} "
    part = sides(rng)["left"]
    return Case(f"{query}GROUP BY {groups}", ["join_to_window"], {"left": part, "right": part})


def branch_tests(rng: Random, number: int) -> tuple[str, list[str]]:
    if number % 6 == 5:
        return "monthly", rng.sample(items(PARTITION_TESTS), 3)
    common = rng.choice(["", "", pick(rng, SALES_TESTS) + " AND "])
    tests = [nth(SALES_TESTS, 2 * number + i).replace("@", "") for i in range(2)]
    return "sales", [common + test for test in [*tests, rng.choice(["true", "id > 3"])]]


def several_totals(rng: Random, number: int) -> Case:
    table, tests = branch_tests(rng, number)
    branches = [
        f"(SELECT {totals(rng, 1)[0] if table == 'sales' else 'count(*)'} AS total{i} "
        f"FROM {table} WHERE {test})"
        for i, test in enumerate(tests)
    ]
    return Case("SELECT * FROM " + " CROSS JOIN ".join(branches), ["merge_scans"])


def union(rng: Random, number: int) -> Case:
    table, tests = branch_tests(rng, number + 19)
    values = rng.choice(
        [["'new'", "'old one'", "s"], ["k", "id", "k + 1"], ["1L", "2L", "id"], ["d", "ts", "d"]]
        + [["if(k > 1, 1L, 0L)"] * 3, ["'true'", "s", "'NULL'"], ["s", "upper(s)", "s"]] * 1
    )
    branches = [
        f"SELECT id, {value} AS value FROM {table} WHERE {test}"
        for value, test in zip(values, tests, strict=True)
    ]
    return Case(" UNION ALL ".join(branches), ["merge_scans"])


def grouped_totals(rng: Random, number: int) -> Case:
    key = nth("ok; k; year(d); x; s", number)
    tests = [pick(rng, SALES_TESTS), "id > 3", "true"]
    totals_by_key = f"SELECT {key}, {pick(rng, 'max(n); min(n); count(n); sum(k)')} FROM sales"
    query = " UNION ALL ".join(f"{totals_by_key} WHERE {test} GROUP BY 1" for test in tests)
    named = "(SELECT * FROM {fixed} AS t(key, rows1, total1, rows2, total2, rows3, total3))"
    # The totals are read once: each further use would scan the table again.
    stacked = "stack(3, rows1, total1, rows2, total2, rows3, total3) s AS found, total"
    rest = f"SELECT key, total FROM {named} LATERAL VIEW {stacked} WHERE found > 0"
    return Case(query, ["merge_scans"], rest=rest)


def untyped(rng: Random, number: int) -> Case:
    """Plans give no type for a partition column, nor for a constant."""
    pool = "coalesce(month, 0) > 9; if(k > 1, 10, 2) > if(id > 9, 9, 3); greatest(month, 3) < 10"
    test = nth(pool + "; s IN ('1,0', '9'); CASE WHEN k > 1 THEN month ELSE 2 END < 10", number)
    part = f"SELECT * FROM monthly WHERE {test}"
    query = "SELECT id, count(*) OVER (PARTITION BY k) AS total FROM {left}"
    return Case(query, ["window_to_join"], {"left": part}, "SELECT id, total FROM {fixed}")


def edges(rng: Random, number: int) -> Case:
    """Queries that need particular rows to go wrong."""
    late = "SELECT * FROM sales WHERE ts >= TIMESTAMP '2024-11-03 06:30:00Z'"
    select, left, on, ask = [
        ("id, bid", "sales", "abs(l.k - r.lo) <= 2", "bin_range_join"),
        ("id, bid", late, "(l.k = r.lo OR l.n != 7 AND l.ok = (r.hi > 1))", "split_or_join"),
        ("DISTINCT l.ok, r.hi", "sales", "l.k = r.lo", "pre_aggregate left"),
    ][number % 3]
    query = f"SELECT {select} FROM {{left}} l JOIN {{right}} r ON {on}"
    rest = f"SELECT {'*' if 'DISTINCT' in select else select} FROM {{fixed}}"
    zone = {"spark.sql.session.timeZone": "America/New_York"}
    return Case(query, [ask], {"left": left, "right": "bands"}, rest, settings=zone)


def wrapped_filter(rng: Random, number: int) -> Case:
    rest = "SELECT id, s FROM sales WHERE " + rng.choice(["true", "true", "id != 4"])
    return Case(f"{rest} AND {nth(WRAPPED_TESTS, number)}", ["replace_filter"], without=rest)


def time_filter(rng: Random, number: int) -> Case:
    query = f"SELECT * FROM {rng.choice(['daily', 'monthly'])} WHERE {nth(TIME_TESTS, number)}"
    if number % 7 == 6:
        query = "SELECT id FROM (SELECT *, rand(1) AS draw FROM monthly) WHERE draw < 2 AND "
        query += pick(rng, PARTITION_TESTS)
    return Case(query, ["add_partition_filter"])


def indirect_filter(rng: Random, number: int) -> Case:
    pool = (
        "daily:as_day(dt) = '2024-03-05'; shelved:shelf_copy > 1; daily:as_day(ts) < '2024-03-05'"
    )
    pool += (
        "; shelved:shelf_copy IN (1, 2); daily:as_day(dt) >= '2024-02-29'; shelved:shelf_copy = 2"
    )
    table, test = nth(pool, number).split(":")
    return Case(
        f"SELECT {rng.choice(['id', '*'])} FROM {table} WHERE {test}", ["add_partition_filter"]
    )


def partition_join(rng: Random, number: int) -> Case:
    pool = "daily:l.dt = r.dlo; monthly:l.month = r.hi; daily:l.dt = to_date(r.tlo)"
    pool += "; monthly:l.month = r.bn; monthly:l.month + 1 = r.lo; daily:l.dt <=> r.dhi"
    table, on = nth(pool + "; monthly:l.month = r.bnum; daily:l.dt = r.tlo", number).split(":")
    join = rng.choice(["JOIN", "JOIN", "RIGHT JOIN", "LEFT SEMI JOIN", "LEFT JOIN"])
    parts = {"left": table, "right": sides(rng)["right"]}
    query = f"SELECT id FROM {{left}} l {join} {{right}} r ON {on}"
    return Case(query, ["filter_by_join_keys"], parts, empty=rng.choice([""] * 5 + ["bands"]))


def later_join(rng: Random, number: int) -> Case:
    first = rng.choice(["JOIN", "LEFT JOIN", "FULL JOIN"])
    last = rng.choice(["JOIN", "JOIN", "RIGHT JOIN", "LEFT SEMI JOIN"])
    query = f"SELECT l.id, t.s FROM sales l {first} twins t ON l.id = t.id + 1 "
    query += f"{last} {{right}} r ON {nth(KEYS, 3 * number)}"
    return Case(query, ["filter_by_join"], {"left": "sales", "right": sides(rng)["right"]})


def distant_join(rng: Random, number: int) -> Case:
    """The key reaches the join under a new name, through a group, or by way of another join."""
    grouped = "(SELECT k, max(m) AS most, count(*) AS found FROM twins GROUP BY k)"
    ranked = "(SELECT k, n, rank() OVER (PARTITION BY k ORDER BY id) AS found FROM twins)"
    middle = nth(
        f"{grouped}; {ranked}; (SELECT n AS k, id AS found FROM twins)"
        "; (SELECT n AS k, rank() OVER (PARTITION BY k ORDER BY id) AS found FROM twins)"
        "; (SELECT k, id AS found FROM twins ORDER BY id LIMIT 9)",
        number,
    )
    first = rng.choice(["JOIN", "LEFT JOIN", "FULL JOIN"])
    last = rng.choice(["JOIN", "JOIN", "RIGHT JOIN"])
    query = f"SELECT l.id, t.found FROM sales l {first} {middle} t ON l.k = t.k "
    query += f"{last} {{right}} r ON {rng.choice(['l.k', 't.k'])} = r.{rng.choice(['lo', 'bn'])}"
    right = f"SELECT * FROM bands WHERE {pick(rng, BANDS_TESTS)}"
    return Case(query, ["filter_by_join both"], {"left": "sales", "right": right})


def renamed_key(rng: Random, number: int) -> Case:
    """The key of a group gets a new name, and a sort-merge join uses the group's own shuffle."""
    middle, more = nth(
        "k AS item, count(*) AS found FROM twins GROUP BY k|"
        "; k AS item, s AS word, max(m) AS found FROM twins GROUP BY k, s| AND l.s = t.word"
        "; id AS item, k AS id, sum(k) AS found FROM twins GROUP BY id, k| AND l.id = t.id",
        number,
    ).split("|")
    first = rng.choice(["JOIN", "JOIN", "LEFT JOIN", "RIGHT JOIN"])
    query = f"SELECT l.id, t.found FROM sales l {first} (SELECT {middle}) t ON l.k = t.item{more} "
    last = rng.choice(["JOIN", "RIGHT JOIN"])
    query += f"{last} {{right}} r ON {rng.choice(['l.k', 't.item'])} = r.lo"
    parts = {"left": "sales", "right": f"SELECT * FROM bands WHERE {pick(rng, BANDS_TESTS)}"}
    settings = {"spark.sql.autoBroadcastJoinThreshold": "-1"}
    return Case(query, ["filter_by_join both"], parts, settings=settings)


def chained_keys(rng: Random, number: int) -> Case:
    """The last join filters the second table, whose remaining keys filter the first."""
    first = nth("JOIN; JOIN; RIGHT JOIN", number)
    query = f"SELECT l.id, t.s FROM sales l {first} twins t ON l.k = t.k "
    query += f"{rng.choice(['JOIN', 'RIGHT JOIN'])} {{right}} r ON t.n = r.{nth('lo; bn', number)}"
    right = f"SELECT * FROM bands WHERE {pick(rng, BANDS_TESTS)}"
    return Case(query, ["filter_by_join chain"], {"left": "sales", "right": right})


def joined_keys(rng: Random, number: int) -> Case:
    """The wanted keys are those of a join, and the large table is only looked up."""
    last = nth("LEFT JOIN; LEFT ANTI JOIN; JOIN; LEFT SEMI JOIN", number)
    first = "LEFT SEMI JOIN" if number % 8 in (2, 4) else "JOIN"
    query = f"SELECT r.bid, r.lo FROM bands r {first} twins t ON r.hi = t.k "
    test = pick(rng, "t.id > 3; t.s != 'ab'; t.ok; t.n < r.bn; r.bs LIKE 'a%'")
    query += f"AND {test} {last} sales l ON {pick(rng, KEYS)}"
    # A test of both tables keeps Spark from moving a semi or an anti join below the first join.
    query += " AND l.id != t.id" if first == "JOIN" else ""
    return Case(query, ["filter_by_join last"], {"left": "sales"})


def rollup(rng: Random, number: int) -> Case:
    keys = ", ".join(rng.sample(["ok", "k", "s", "year(d)", "x", "`unit price`"], 1 + number % 3))
    query = f"SELECT {keys}, {', '.join(totals(rng, rng.choice([1, 2, 3])))} FROM {{left}} "
    query += f"GROUP BY {rng.choice(['ROLLUP', 'CUBE'])}({keys})"
    empty = rng.choice([""] * 7 + ["sales"])
    return Case(query, ["aggregate_first"], {"left": sides(rng)["left"]}, empty=empty)


def hinted_join(rng: Random, number: int) -> Case:
    ask = nth("hint broadcast; hint merge; hint shuffle_hash; hint broadcast; persist side", number)
    case = join_case(rng, pick(rng, KEYS), [ask])
    case.catalog = number % 4 == 0
    return case


def unused_join(rng: Random, number: int) -> Case:
    on = nth(
        "l.k = r.lo; l.s = r.bs; l.d = r.dlo; l.num = r.lo; l.k <=> r.hi; l.k = r.bnum", number
    )
    rest = "SELECT id, m FROM {left} l"
    return Case(f"{rest} LEFT JOIN {{right}} r ON {on}", ["remove_join"], sides(rng), without=rest)


def shuffle(rng: Random, number: int) -> Case:
    keys = pick(rng, "k; s, d; `unit price`; `order`; to_date(ts)")
    rest = "SELECT ok, count(s), max(d), sum(m) FROM {left} GROUP BY ok"
    ask = nth("repartition keys; repartition salt; repartition rebalance; remove_shuffle", number)
    query = rest.replace("{left}", f"(SELECT * FROM {{left}} DISTRIBUTE BY {keys})")
    # With one partition, Spark plans a shuffle without its keys.
    settings = {"spark.sql.shuffle.partitions": "2"}
    return Case(query, [ask], {"left": sides(rng)["left"]}, without=rest, settings=settings)


def stored(rng: Random, number: int) -> Case:
    pool = "repartition scan; repartition coalesce; persist scan; persist disk; persist serialized"
    pool += "; unpersist; checkpoint; remove_cache; set_conf; repartition rdd; persist rdd"
    ask = nth(pool + "; checkpoint rdd; unpersist rdd", number)
    query = f"SELECT id, s, m FROM {{left}} WHERE {pick(rng, SALES_TESTS)}"
    return Case(query, [ask], {"left": "sales"}, cached=ask in ("unpersist", "remove_cache"))


def copy(rng: Random, number: int) -> Case:
    pool = "files:lines; coarser:monthly; sorted:sales; buckets:sales; flat:daily; files:monthly"
    how, table = nth(pool, number).split(":")
    columns = "month, id, k, year" if table == "monthly" else "*"
    query = f"SELECT {columns} FROM {table} WHERE k > 0"
    return Case(query, [f"copy_table {how}"], catalog=rng.random() < 0.5)


def cache(rng: Random, number: int) -> Case:
    tests = [nth(SALES_TESTS, 3 * number).replace("@", ""), "k = 1"][: rng.choice([1, 2])]
    query = " UNION ALL ".join(f"SELECT id, m FROM {{left}} WHERE {test}" for test in tests)
    # Each case has a cache of its own, or afterglow would take them for readers of one.
    part = f"SELECT * FROM ({sides(rng)['left']}) WHERE id != {number}".replace("(sales)", "sales")
    return Case(
        query, ["narrow_cache"], {"left": part}, query.replace("left", "fixed"), cached=True
    )


def nth(pool: str, number: int) -> str:
    """Goes through a pool in order, so that a run misses none of it."""
    return items(pool)[number % len(items(pool))]


# Each family, and how many of its cases make one round.
FAMILIES: dict[Callable[[Random, int], Case], int] = {
    wrapped_filter: 72,
    time_filter: 28,
    range_join: 24,
    or_join: 20,
    hot_join: 26,
    same_names: 8,
    not_in: 8,
    joined_totals: 26,
    repeats: 8,
    self_join: 6,
    window: 14,
    distinct_window: 10,
    running_total: 42,
    several_totals: 18,
    union: 18,
    grouped_totals: 5,
    untyped: 3,
    edges: 3,
    indirect_filter: 6,
    partition_join: 10,
    later_join: 8,
    distant_join: 15,
    renamed_key: 9,
    chained_keys: 6,
    joined_keys: 8,
    rollup: 15,
    hinted_join: 10,
    unused_join: 6,
    shuffle: 12,
    stored: 13,
    copy: 3,
    cache: 8,
}


def case_named(name: str) -> Case:
    """The case "family-number"."""
    family, number = name.split("-")
    rng = Random(name)
    case = next(make for make in FAMILIES if make.__name__ == family)(rng, int(number))
    # Spark moves these joins into each branch of a union, and a fix then replaces only one.
    if re.search("SEMI|ANTI|NOT IN .SELECT", case.query) and "UNION" in case.parts["left"]:
        case.parts["left"] = "sales"
    case.name = name
    case.source = rng.choice(["simple"] * 3 + ["formatted"] * 2 + ["log"])
    case.settings = {
        "spark.sql.ansi.enabled": rng.choice(["true", "false"]),
        "spark.sql.session.timeZone": rng.choice(ZONES),
        "spark.sql.autoBroadcastJoinThreshold": rng.choice(["-1", "10m"]),
        "spark.sql.shuffle.partitions": "1",
    } | case.settings
    return case


def names_of_round(index: int) -> list[str]:
    """In a mixed order, so that a run that is stopped has tried some of each family."""
    names = [
        f"{family.__name__}-{number}"
        for family, count in FAMILIES.items()
        for number in range(index * count, (index + 1) * count)
    ]
    Random(index).shuffle(names)
    return names
