import storage
from pyspark.sql import SparkSession
from pyspark.sql.functions import col, count, date_format, expr, udf
from pyspark.sql.functions import max as max_
from pyspark.sql.functions import min as min_
from pyspark.sql.functions import sum as sum_

COUNTRIES = {"USA": "US", "UNITED STATES": "US", "GERMANY": "DE", "UK": "GB", "FRANCE": "FR"}


@udf("string")
def country_code(raw):  # @udf.python-row
    name = (raw or "unknown").strip().upper()
    return COUNTRIES.get(name, name)


def monthly(sales):
    return sales.groupBy("month", "country", "category").agg(
        sum_("net_cents").alias("net_cents"), sum_("quantity").alias("units"), count("*").alias("lines")
    ).orderBy("month", "country")


def customer_value(sales):
    return sales.groupBy("customer_id", "segment").agg(
        sum_("net_cents").alias("lifetime_cents"),
        min_("order_date").alias("first_order"),
        max_("order_date").alias("last_order"),
    )


REPORTS = {"monthly_sales": monthly, "customer_value": customer_value}

spark = SparkSession.builder.getOrCreate()
lines, products, customers = (storage.read(spark, n) for n in ("order_lines", "products", "customers"))
with storage.timed("orders"):
    orders = storage.logged(storage.read_csv(spark, "orders"), "read")
    orders = orders.dropDuplicates().filter(col("status") != "cancelled")
    orders = orders.withColumn("country", country_code("ship_country"))
    orders = storage.logged(orders.withColumn("month", date_format("order_date", "yyyy-MM")), "clean")
with storage.timed("sales"):
    sales = lines.join(orders, "order_id") \
        .join(products, "product_id", "left") \
        .join(customers, "customer_id", "left") \
        .withColumn("gross_cents", col("quantity") * col("price_cents")) \
        .withColumn("net_cents", expr("gross_cents * (100 - discount_pct) DIV 100")) \
        .select("line_id", "order_id", "customer_id", "order_date", "month", "country", "channel",
                "segment", "category", "quantity", "gross_cents", "net_cents")
    storage.write(sales, "fact_sales")  # @cache.recomputed-write
for name, build in REPORTS.items():
    storage.write(build(sales), name)
