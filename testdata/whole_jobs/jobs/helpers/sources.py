from pyspark.sql import SparkSession


def start(name):
    return SparkSession.builder.appName(name).getOrCreate()


def store(frame, folder, name):
    path = f"{folder}/{name}"
    frame.write.parquet(path)
    print("stored", name)


class Sources:
    def __init__(self, spark, folder):
        self.spark = spark
        self.folder = folder

    def table(self, name):
        return self.spark.read.jdbc(f"jdbc:derby:{self.folder}/shop", name)

    def export(self, name):
        return self.spark.read.csv(f"{self.folder}/{name}", header=True, inferSchema=True)
