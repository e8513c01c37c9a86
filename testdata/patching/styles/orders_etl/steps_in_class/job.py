import argparse
import logging
import os
from dataclasses import dataclass

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

logger = logging.getLogger(__name__)
COUNTRIES = {"USA": "US", "UNITED STATES": "US", "GERMANY": "DE", "UK": "GB", "FRANCE": "FR"}


def country_code(raw: str) -> str:  # @udf.python-row
    if raw is None:
        return "UNKNOWN"
    name = raw.strip().upper()
    return COUNTRIES.get(name, name)


country_udf = F.udf(country_code, "string")


@dataclass
class Paths:
    data: str
    out: str

    def source(self, name: str) -> str:
        return os.path.join(self.data, name)


class OrdersJob:
    def __init__(self, spark: SparkSession, paths: Paths) -> None:
        self.spark = spark
        self.paths = paths
        self.tables: dict[str, DataFrame] = {}

    def extract(self) -> None:
        self.raw = (
            self.spark.read.option("header", True)
            .option("inferSchema", True)  # @driver.schema-inference
            .csv(self.paths.source("orders"))
        )
        for name in ("order_lines", "products", "customers"):
            self.tables[name] = self.spark.read.parquet(self.paths.source(name))
        logger.info("orders read: %d", self.raw.count())

    def clean(self) -> DataFrame:
        orders = (
            self.raw.dropDuplicates()
            .filter(F.col("status") != "cancelled")
            .withColumn("country", country_udf("ship_country"))
            .withColumn("month", F.date_format("order_date", "yyyy-MM"))
        )
        logger.info(f"orders after cleaning: {orders.count():,}")  # @driver.logged-counts
        return orders

    def enrich(self, orders: DataFrame) -> DataFrame:
        sales = self.tables["order_lines"].join(orders, "order_id")
        for name, key in [("products", "product_id"), ("customers", "customer_id")]:
            sales = sales.join(self.tables[name], key, "left")
        return (
            sales.withColumn("gross_cents", F.col("quantity") * F.col("price_cents"))
            .withColumn("net_cents", F.expr("gross_cents * (100 - discount_pct) DIV 100"))
            .select(
                "line_id", "order_id", "customer_id", "order_date", "month", "country", "channel",
                "segment", "category", "quantity", "gross_cents", "net_cents",
            )
        )

    def write(self, frame: DataFrame, name: str, mode: str = "overwrite") -> None:
        frame.write.mode(mode).parquet(os.path.join(self.paths.out, name))

    def run(self) -> None:
        self.extract()
        self.sales = self.enrich(self.clean())
        self.write(self.sales, "fact_sales")  # @cache.recomputed-write
        monthly = self.sales.groupBy("month", "country", "category").agg(
            F.sum("net_cents").alias("net_cents"),
            F.sum("quantity").alias("units"),
            F.count("*").alias("lines"),
        )
        self.write(monthly.orderBy("month", "country"), "monthly_sales")
        value = self.sales.groupBy("customer_id", "segment").agg(
            F.sum("net_cents").alias("lifetime_cents"),
            F.min("order_date").alias("first_order"),
            F.max("order_date").alias("last_order"),
        )
        self.write(value, "customer_value")


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("data")
    parser.add_argument("out")
    args = parser.parse_args()
    spark = SparkSession.builder.appName("orders").getOrCreate()
    try:
        OrdersJob(spark, Paths(args.data, args.out)).run()
    finally:
        spark.stop()


if __name__ == "__main__":
    main()
