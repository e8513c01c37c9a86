import sys

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

DATA, OUT = sys.argv[1:3]
spark = SparkSession.builder.appName("joins").getOrCreate()

COUNTRY = "SE"

orders = spark.read.parquet(f"{DATA}/orders")
customers = spark.read.parquet(f"{DATA}/customers")
bands = spark.read.parquet(f"{DATA}/bands")
lines = spark.read.parquet(f"{DATA}/lines")

in_band = orders.cents.between(bands.low, bands.high)
banded = orders.join(bands, in_band, "left").select(orders.order_id, bands.band)
banded.write.parquet(f"{OUT}/banded")

periods = (
    customers.alias("c")
    .join(
        F.broadcast(bands.alias("b")),
        on=[F.col("c.since") >= F.col("b.opens"), F.col("c.since") < F.col("b.closes")],
    )
    .select("c.*", "b.band")
)
periods.write.parquet(f"{OUT}/periods")

bands.crossJoin(lines).where("units >= low AND units < high").write.parquet(f"{OUT}/crossed")

near = lines.join(bands, F.expr("abs(line_id - low) < 3"), "left_anti")
near.write.parquet(f"{OUT}/far")

swedish = orders.join(lines.hint("merge"), "order_id").join(customers, "customer_id")
swedish = swedish.filter((F.col("country") == COUNTRY) & (F.col("units") > 1))
swedish.write.parquet(f"{OUT}/swedish")

danes = customers.where("country = 'DK'")
danish = (
    orders.join(lines.hint("merge"), "order_id")
    .join(danes, orders.customer_id == danes.customer_id)
    .select("line_id", danes.customer_id, danes["since"], orders.cents)
)
danish.write.parquet(f"{OUT}/danish")

newest = customers.where("since > DATE '2026-01-02'")
sold = orders.join(lines.hint("merge"), "order_id").drop("note")
newest.join(sold, ["customer_id"]).write.parquet(f"{OUT}/newest")
