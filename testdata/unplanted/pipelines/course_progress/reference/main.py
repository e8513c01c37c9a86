"""Refreshes the tables behind the instructors' dashboard."""

import sys
from pathlib import Path

from pyspark.sql import SparkSession

DATA, OUT = sys.argv[1:3]
MODELS = Path(__file__).parent / "models"

spark = (
    SparkSession.builder.appName("course_progress")
    .config("spark.sql.shuffle.partitions", "2")
    .getOrCreate()
)


def register(name, path):
    spark.read.parquet(path).createOrReplaceTempView(name)


for table in ["enrolments", "attempts", "heartbeats", "videos", "quizzes"]:
    register(table, f"{DATA}/{table}")

for model in ["watch_time", "gradebook", "class_standing", "quiz_difficulty"]:
    spark.sql((MODELS / f"{model}.sql").read_text()).write.mode("overwrite").parquet(
        f"{OUT}/{model}"
    )
    register(model, f"{OUT}/{model}")
