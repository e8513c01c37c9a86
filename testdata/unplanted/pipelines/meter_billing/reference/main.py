"""Bills one month of smart meter readings, and feeds the portal and the network team."""

import sys

from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F

DATA, OUT = sys.argv[1:3]
BILLING_MONTH = "2024-06"
STANDING_CHARGE_PENCE = 1800

spark = (
    SparkSession.builder.appName("meter_billing")
    .config("spark.sql.shuffle.partitions", 2)
    .getOrCreate()
)


def time_band(hour, weekday):
    return (
        F.when(hour < 7, "night")
        .when(hour.between(16, 18) & (weekday < 5), "peak")
        .otherwise("day")
    )


def load_readings(month):
    readings = spark.read.option("basePath", f"{DATA}/readings").parquet(
        f"{DATA}/readings/read_date={month}-*"
    )
    return readings.where("quality = 'ok'")


def add_consumption(readings):
    by_meter = Window.partitionBy("meter_id").orderBy("read_ts")
    wh = F.col("register_wh") - F.lag("register_wh").over(by_meter)
    return readings.withColumn("wh", wh).dropna(subset=["wh"])


def by_day_and_band(usage):
    band = time_band(F.hour("read_ts"), F.weekday("read_date")).alias("band")
    return usage.groupBy("meter_id", F.col("read_date").alias("day"), band).agg(
        F.sum("wh").alias("wh"), F.max("wh").alias("peak_wh")
    )


def add_cost(usage):
    rates = spark.read.parquet(f"{DATA}/rates")
    return usage.join(rates, ["tariff", "band"]).withColumn(
        "millipence", F.col("wh") * F.col("pence_per_kwh")
    )


def save(df, name, *partitions):
    df.write.mode("overwrite").partitionBy(*partitions).parquet(f"{OUT}/{name}")


meters = spark.read.parquet(f"{DATA}/meters")
banded = by_day_and_band(add_consumption(load_readings(BILLING_MONTH)))
usage = add_cost(banded.join(meters, "meter_id")).cache()

bills = usage.groupBy("account", "address", "tariff").agg(
    F.sum("wh").alias("wh"),
    (F.floor(F.sum("millipence") / 1000) + STANDING_CHARGE_PENCE).alias("due_pence"),
)
save(bills, "bills")

# the portal loads one day at a time
daily = (
    usage.repartition("day")
    .groupBy("account", "day")
    .agg(
        F.sum("wh").alias("wh"),
        F.sum("millipence").alias("millipence"),
    )
)
save(daily, "daily_usage", "day")

peaks = usage.groupBy("substation", "meter_id").agg(F.max("peak_wh").alias("peak_wh"))
demand = peaks.groupBy("substation").agg(
    F.count("*").alias("meters"), F.sum("peak_wh").alias("worst_case_wh")
)
save(demand, "substation_demand")
