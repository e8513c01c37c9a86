import os
import sys

from pyspark.sql import SparkSession

DATA, OUT = sys.argv[1:3]
MODELS = [
    ("10_stg_touches.sql", "stg_touches", False),
    ("20_attributions.sql", "attributions", True),
    ("30_campaign_returns.sql", "campaign_returns", True),
    ("40_channel_reach.sql", "channel_reach", True),
]


def load(file):
    with open(os.path.join(os.path.dirname(__file__), "models", file)) as text:
        return text.read()


def run_model(spark, file, name, is_saved):
    frame = spark.sql(load(file))
    frame.createOrReplaceTempView(name)  # @cache.repeated-work
    if is_saved:
        frame.write.mode("overwrite").parquet(os.path.join(OUT, name))  # @cache.recomputed-write


def main():
    spark = SparkSession.builder.appName("attribution").getOrCreate()
    for source in ["touches", "conversions", "campaigns", "staff"]:
        spark.read.parquet(os.path.join(DATA, source)).createOrReplaceTempView("raw_" + source)
    for file, name, is_saved in MODELS:
        run_model(spark, file, name, is_saved)


main()
