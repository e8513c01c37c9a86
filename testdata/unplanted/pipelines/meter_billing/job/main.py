"""Bills one month of smart meter readings, and feeds the portal and the network team."""

import sys

from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F
from pyspark.sql.types import StringType

DATA, OUT = sys.argv[1:3]
BILLING_MONTH = "2024-06"
STANDING_CHARGE_PENCE = 1800

spark = SparkSession.builder.appName("meter_billing").getOrCreate()


def time_band(hour, weekday):
    if hour < 7:
        return "night"
    if 16 <= hour < 19 and weekday < 5:
        return "peak"
    return "day"


time_band_udf = F.udf(time_band, StringType())


def load_readings(month):
    readings = spark.read.parquet(f"{DATA}/readings")
    return readings.where(F.date_format("read_ts", "yyyy-MM") == month).where("quality = 'ok'")


def add_consumption(readings):
    by_meter = Window.partitionBy("meter_id").orderBy("read_ts")
    wh = F.col("register_wh") - F.lag("register_wh").over(by_meter)
    return readings.withColumn("wh", wh).dropna(subset=["wh"])


def add_cost(usage):
    rates = spark.read.parquet(f"{DATA}/rates")
    banded = usage.withColumn("band", time_band_udf(F.hour("read_ts"), F.weekday("read_ts")))
    return banded.join(rates, ["tariff", "band"]).withColumn(
        "millipence", F.col("wh") * F.col("pence_per_kwh")
    )


def save(df, name, *partitions):
    df.write.mode("overwrite").partitionBy(*partitions).parquet(f"{OUT}/{name}")


meters = spark.read.parquet(f"{DATA}/meters")
readings = load_readings(BILLING_MONTH).join(meters, "meter_id")
usage = add_cost(add_consumption(readings)).cache()

bills = usage.groupBy("account", "address", "tariff").agg(
    F.sum("wh").alias("wh"),
    (F.floor(F.sum("millipence") / 1000) + STANDING_CHARGE_PENCE).alias("due_pence"),
)
save(bills, "bills")

# the portal loads one day at a time
daily = usage.groupBy("account", F.to_date("read_ts").alias("day")).agg(
    F.sum("wh").alias("wh"),
    F.sum("millipence").alias("millipence"),
)
save(daily.repartition(8), "daily_usage", "day")

highest_first = Window.partitionBy("substation", "meter_id").orderBy(F.desc("wh"))
peaks = usage.withColumn("peak_wh", F.first("wh").over(highest_first)).dropDuplicates(
    ["substation", "meter_id"]
)
demand = peaks.groupBy("substation").agg(
    F.count("*").alias("meters"), F.sum("peak_wh").alias("worst_case_wh")
)
save(demand, "substation_demand")
