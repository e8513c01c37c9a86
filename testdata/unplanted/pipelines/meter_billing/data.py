"""A quarter of half-hourly register readings from electricity meters, a folder for each day."""

from pyspark.sql import SparkSession

METERS = 600
DAYS = 91


def write(spark: SparkSession, folder: str) -> None:
    slots = spark.range(0, METERS * 48 * DAYS, 1, 7).selectExpr(
        "id", f"int(id % {METERS}) AS meter_id", f"id DIV {METERS} AS slot"
    )
    slots.selectExpr(
        "meter_id",
        "timestamp_seconds(1711929600 + slot * 1800) AS read_ts",
        "slot * (400 + meter_id % 300) + pmod(hash(id, 1), 400) AS register_wh",
        "225 + pmod(hash(id, 2), 20) AS voltage",
        "IF(pmod(hash(id, 3), 100) = 0, 'fault', 'ok') AS quality",
        "date_add(DATE'2024-04-01', int(slot DIV 48)) AS read_date",
    ).write.partitionBy("read_date").parquet(f"{folder}/readings", mode="overwrite")
    spark.range(0, METERS, 1, 1).selectExpr(
        "int(id) AS meter_id",
        "concat('AC-', 500000 + id) AS account",
        "concat(pmod(hash(id, 4), 200), ' Station Road, Flat ', id % 40) AS address",
        "concat('substation ', pmod(hash(id, 5), 25)) AS substation",
        "array('standard', 'saver', 'electric car')[pmod(hash(id, 6), 3)] AS tariff",
    ).write.parquet(f"{folder}/meters", mode="overwrite")
    spark.range(0, 9, 1, 1).selectExpr(
        "array('standard', 'saver', 'electric car')[int(id DIV 3)] AS tariff",
        "array('night', 'day', 'peak')[int(id % 3)] AS band",
        "12 + id % 3 * (9 + id DIV 3) AS pence_per_kwh",
    ).write.parquet(f"{folder}/rates", mode="overwrite")
