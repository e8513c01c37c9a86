import sys
from functools import reduce

import pandas as pd
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

DATA, OUT = sys.argv[1:3]
spark = SparkSession.builder.appName("churn_features").getOrCreate()
SCALED = ["age", "spend_7d", "spend_30d", "spend_90d", "payments_30d", "merchants_90d"]


def recent(payments, days):
    return (
        payments.filter(F.col("days_ago") <= days)
        .groupBy("customer_id")  # @plan.repeated-scan
        .agg(
            F.sum("amount_cents").alias(f"spend_{days}d"),
            F.count("*").alias(f"payments_{days}d"),
            F.countDistinct("merchant_id").alias(f"merchants_{days}d"),
        )
    )


def scale(frame, columns):
    for column in columns:
        stats = frame.agg(F.mean(column).alias("mean"), F.stddev(column).alias("std")).first()
        frame = frame.withColumn(f"{column}_z", (F.col(column) - stats["mean"]) / stats["std"])
    return frame


def habits(rows):
    return pd.DataFrame({"customer_id": [rows["customer_id"].iloc[0]], "recency": [rows["days_ago"].min()]})


def build():
    payments = spark.read.parquet(f"{DATA}/payments").withColumn("days_ago", F.datediff(F.lit("2024-07-01"), "day"))
    accepted = payments.filter(~F.col("declined"))
    parts = [spark.read.parquet(f"{DATA}/customers")] + [recent(accepted, days) for days in (7, 30, 90)]
    parts.append(payments.groupBy("customer_id").agg(F.avg(F.col("declined").cast("int")).alias("decline_rate")))
    features = reduce(lambda a, b: a.join(b, "customer_id", "left"), parts).fillna(0)  # @cache.repeated-work
    habit = accepted.groupBy("customer_id").applyInPandas(habits, "customer_id int, recency int")  # @udf.pandas-groups
    return scale(features, SCALED).join(habit, "customer_id", "left")


features = build()  # @cache.repeated-work
is_test = F.pmod(F.hash("customer_id"), F.lit(5)) == 0
for name, test in (("train", ~is_test), ("test", is_test)):
    features.filter(test).write.mode("overwrite").parquet(f"{OUT}/{name}")
