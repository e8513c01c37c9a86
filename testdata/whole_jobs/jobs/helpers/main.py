import hashlib
import math
import sys

from pyspark.sql import functions as F
from sources import Sources, start, store

DATA, OUT = sys.argv[1:3]
MONTH = "2025-12"


@F.udf
def token(text):
    return hashlib.sha256(text.lower().encode("utf-8")).hexdigest()


def save(frame, name):
    rows = frame.count()
    if rows == 0:
        return
    frame.write.parquet(f"{OUT}/{name}")
    print(f"{name}: {rows} rows")


class Baskets:
    def build(self, spark):
        lines = spark.read.parquet(f"{DATA}/lines")
        self.rows = lines.groupBy("order_id").agg(F.sum("units").alias("units"))
        self.rows.write.parquet(f"{OUT}/baskets")

    def report(self):
        self.rows.groupBy("units").count().write.parquet(f"{OUT}/sizes")


def main():
    sources = Sources(start("helpers"), DATA)
    spread = F.udf(lambda low: int(100 * math.sin(low) ** 2), "long")
    frames = {name: sources.table(name) for name in ["orders", "customers"]}
    people = sources.export("customers_csv")
    bands = sources.export("bands_csv")
    joined = frames["customers"].filter(F.date_format("since", "yyyy-MM") == MONTH)
    outputs = {
        "orders": frames["orders"],
        "joined": joined,
        "people": people.withColumn("token", token("country")),
        "bands": bands.withColumn("spread", spread("low")),
    }
    for name, frame in outputs.items():
        save(frame, name)

    notes = sources.spark.read.parquet(f"{DATA}/orders").groupBy("note").agg(F.max("cents").alias("most"))
    if OUT:
        store(notes, OUT, "notes")
    store(notes.groupBy("most").count(), OUT, "tops")
    baskets = Baskets()
    baskets.build(sources.spark)
    baskets.report()


if __name__ == "__main__":
    main()
