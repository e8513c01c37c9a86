"""Records logs of queries that a rewrite helps, beside like ones that it must leave alone.

Usage, from testdata/, with a Python that has PySpark: python -m rewrites.capture [LOG]...
"""

from pathlib import Path

from lab.sessions import Session, record
from pyspark.sql import SparkSession

CONF = {
    "spark.app.name": "rewrites",
    "spark.master": "local[1]",
    "spark.network.timeout": "1200s",
    "spark.sql.autoBroadcastJoinThreshold": "300k",
    "spark.sql.shuffle.partitions": "2",
    "spark.sql.warehouse.dir": ".",
}
BLOOM_FILTER_SIZE = "spark.sql.optimizer.runtime.bloomFilter.applicationSideScanSizeThreshold"
TABLES = {
    "sales": """SELECT id, id div 10 AS ticket, pmod(hash(id), 1000) AS day, id % 7 AS store,
        pmod(hash(id, 1), 20000) AS item, id % 100 AS amount FROM range(1200000)""",
    "returns": "SELECT id * 3 AS sale, id % 9 AS reason FROM range(400000)",
    "days": "SELECT id AS day_id, id div 20 AS month FROM range(1000)",
    "items": "SELECT id AS item_id, id % 500 AS brand FROM range(20000)",
}
RETURNED = "FROM sales JOIN returns ON id = sale JOIN days ON day = day_id"
AVERAGES = "(SELECT item, avg(amount) AS usual FROM sales {} GROUP BY item) a"
BRAND = "FROM items JOIN sales s ON s.item = item_id JOIN {} ON a.item = s.item WHERE brand = 7"
MIXED = "(SELECT x.ticket FROM sales x JOIN sales y ON x.ticket = y.ticket AND x.store != y.store)"
QUERIES = {
    "late filter": f"SELECT sum(amount + reason) {RETURNED} WHERE month = 3",
    "early filter": f"""SELECT max(amount + reason) {RETURNED}
        WHERE month = 3 AND day IN (SELECT day_id FROM days WHERE month = 3)""",
    "weak filter": f"SELECT min(amount), min(reason) {RETURNED} WHERE month > 3",
    "outer join": """SELECT sum(amount + reason), count(month) FROM sales JOIN returns ON id = sale
        LEFT JOIN days ON day = day_id AND month = 3""",
    "all groups": "SELECT sum(amount - usual) " + BRAND.format(AVERAGES.format("")),
    "wanted groups": "SELECT max(amount - usual) "
    + BRAND.format(AVERAGES.format("WHERE item IN (SELECT item_id FROM items WHERE brand = 7)")),
    "self-join": f"SELECT count(DISTINCT ticket) FROM {MIXED}",
    "counted pairs": f"SELECT count(*) FROM {MIXED}",
    "rollup": """SELECT sum(amount), count(*) FROM sales
        GROUP BY ROLLUP (store, amount % 3, day % 5)""",
    "fine rollup": """SELECT max(total) FROM (SELECT sum(amount) AS total
        FROM sales WHERE id < 300000 GROUP BY ROLLUP (ticket, item))""",
    "neighbours": """WITH n AS (SELECT item, amount, row_number() OVER (PARTITION BY item
        ORDER BY id) AS place FROM sales WHERE id < 100000) SELECT sum(x.amount - y.amount)
        FROM n x JOIN n y ON x.item = y.item AND x.place = y.place + 1""",
    "sorted join": """SELECT sum(amount + reason) FROM sales
        JOIN returns ON store = sale % 7 AND id = sale""",
    "sorted for a window": """SELECT max(most) FROM (SELECT sum(amount + reason)
        OVER (PARTITION BY id) AS most FROM sales JOIN returns ON id = sale)""",
}
STAR_TABLES = {
    "visits": """SELECT id, pmod(hash(id), 20000) AS person,
        pmod(hash(id, 2), 500) AS shop, id % 100 AS amount FROM range(1500000)""",
    "refunds": "SELECT id * 3 AS visit, id % 9 AS reason FROM range(500000)",
    "people": """SELECT id AS person_id, concat('name', id) AS name, concat('street', id) AS street,
        concat('city', id % 900) AS city, concat('mail', id) AS mail, id % 50 AS tier
        FROM range(20000)""",
    "shops": "SELECT id AS shop_id, id % 25 AS region FROM range(500)",
    "regions": "SELECT id AS region_id, concat('region', id) AS area FROM range(25)",
}
SPENT = """WITH spent AS (SELECT city, tier, sum(amount + reason) AS total FROM visits
    JOIN refunds ON id = visit JOIN people ON person = person_id GROUP BY city, tier)
    SELECT {}(a.total - b.total) FROM spent a JOIN spent b ON a.city = b.city"""
GROUPED = """SELECT {}(total) FROM (SELECT sum(amount) AS total FROM visits
    JOIN people ON person = person_id GROUP BY {})"""
STAR_QUERIES = {
    "warm-up": "SELECT count(DISTINCT shop) FROM visits JOIN people ON person = person_id",
    "far filter": """SELECT sum(amount + reason) FROM visits JOIN refunds ON id = visit
        JOIN shops ON shop = shop_id JOIN regions ON region = region_id WHERE area = 'region3'""",
    "few large groups": """SELECT sum(amount) FROM visits WHERE id IN (SELECT visit FROM refunds
        GROUP BY visit HAVING sum(reason * visit) > 11990000)""",
    "wide keys": GROUPED.format("max", "name, street, city, mail, tier"),
    "narrow keys": GROUPED.format("min", "city, tier"),
    "two tiers": SPENT.format("max") + " WHERE a.tier < 30 AND b.tier >= 20",
    "same rows twice": SPENT.format("min") + " AND a.tier = b.tier + 1",
}
TOTALS_TABLES = {
    "visits": STAR_TABLES["visits"],
    "people": STAR_TABLES["people"],
    "days": "SELECT id div 400 AS shop, int(id % 400) AS day, id % 13 AS sold FROM range(24000)",
    "weeks": "SELECT int(id * 7) AS week_end FROM range(60)",
}
RUNNING = "FROM days a JOIN days b ON a.shop = b.shop AND b.day <= a.day GROUP BY a.shop, a.day"
COUNTS = "SELECT count(DISTINCT person) AS a, count(DISTINCT {}) AS b FROM visits GROUP BY {}"
SEEN = "SELECT {} FROM people JOIN visits ON person = person_id GROUP BY tier"
TOTALS_QUERIES = {
    "warm-up": STAR_QUERIES["warm-up"],
    "running total": f"SELECT max(total) FROM (SELECT sum(b.sold) AS total {RUNNING})",
    "weighted pairs": f"SELECT min(total) FROM (SELECT sum(a.sold * b.sold) AS total {RUNNING})",
    "calendar": """SELECT max(total) FROM (SELECT sum(amount) AS total FROM visits
        JOIN weeks ON shop <= week_end WHERE id < 400000 GROUP BY person % 100, week_end)""",
    "distinct totals": """SELECT sum(total) FROM (SELECT DISTINCT person,
        sum(amount) OVER (PARTITION BY person) AS total FROM visits)""",
    "shares": """SELECT max(amount / total) FROM (SELECT amount,
        sum(amount) OVER (PARTITION BY shop) AS total FROM visits WHERE shop < 300)""",
    "totals and ranks": """SELECT max(amount / total + place) FROM (SELECT amount,
        sum(amount) OVER (PARTITION BY shop) AS total,
        rank() OVER (PARTITION BY shop ORDER BY id) AS place FROM visits WHERE shop < 100)""",
    "renamed key": """SELECT sum(place) FROM (SELECT person AS who,
        rank() OVER (PARTITION BY person ORDER BY id) AS place FROM visits)
        JOIN people ON who = person_id WHERE tier = 3""",
    "seen people": SEEN.format("count(DISTINCT name)"),
    "counted visits": SEEN.format("count(name)"),
    "few values": COUNTS.format("amount", "shop % 4"),
    "many groups": COUNTS.format("amount", "shop"),
    "real values": COUNTS.format("amount / 3", "shop % 5"),
}


def run_all(spark: SparkSession, tables: dict[str, str], queries: dict[str, str]) -> None:
    for name, rows in tables.items():
        spark.sql(rows).write.saveAsTable(name)
    for name, query in queries.items():
        spark.sparkContext.setJobDescription(name)
        spark.sql(query).collect()


def joins(spark: SparkSession, _: Path) -> None:
    run_all(spark, TABLES, QUERIES)
    spark.conf.set(BLOOM_FILTER_SIZE, "0")
    spark.sparkContext.setJobDescription("runtime filter")
    spark.sql(f"SELECT avg(amount + reason) {RETURNED} WHERE month = 3").collect()


def star(spark: SparkSession, _: Path) -> None:
    run_all(spark, STAR_TABLES, STAR_QUERIES)


def totals(spark: SparkSession, _: Path) -> None:
    run_all(spark, TOTALS_TABLES, TOTALS_QUERIES)


if __name__ == "__main__":
    star_conf = CONF | {"spark.sql.autoBroadcastJoinThreshold": "1m"}
    sessions = {"log": Session(joins, CONF), "star": Session(star, star_conf)}
    sessions["totals"] = Session(totals, star_conf | {"spark.sql.shuffle.partitions": "200"})
    record(sessions, Path(__file__).resolve().parent)
