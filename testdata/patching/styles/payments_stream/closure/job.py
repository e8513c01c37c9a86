import sys

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

DATA, OUT = sys.argv[1:3]


class Sink:
    def __init__(self, spark):
        self.spark = spark

    def handle(self, batch, batch_id):
        print(f"batch {batch_id}: {batch.count()} payments")  # @driver.logged-counts @cache.repeated-work
        merchants = self.spark.read.csv(f"{DATA}/merchants", header=True, inferSchema=True)
        payments = batch.withColumn("card_token", F.sha2("card", 256)).join(merchants, "merchant_id", "left")
        payments.write.mode("append").parquet(f"{OUT}/payments")  # @streaming.tiny-files
        payments.filter("amount_cents > 60000").write.mode("append").parquet(f"{OUT}/alerts")


spark = SparkSession.builder.appName("payments_stream").getOrCreate()
spark.conf.set("spark.sql.shuffle.partitions", "16")  # @streaming.state-partitions
stream = spark.readStream.schema("payment_id string").json(f"{DATA}/authorisations").dropDuplicates(["payment_id"])
sink = Sink(spark)
stream.writeStream.foreachBatch(lambda rows, n: sink.handle(rows, n)).start()  # @streaming.falling-behind
