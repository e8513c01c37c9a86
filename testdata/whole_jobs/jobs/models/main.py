import sys
from pathlib import Path

from pyspark.sql import SparkSession

DATA, OUT = sys.argv[1:3]
spark = SparkSession.builder.appName("models").getOrCreate()

for source in ["orders", "customers", "lines"]:
    spark.read.parquet(f"{DATA}/{source}").createOrReplaceTempView(source)

for path in sorted((Path(__file__).parent / "models").glob("*.sql")):
    name = path.stem.split("_", 1)[1]
    model = spark.sql(path.read_text())
    model.createOrReplaceTempView(name)
    model.write.parquet(f"{OUT}/{name}")

spark.sql("""
    CREATE TEMPORARY VIEW baskets AS
    SELECT order_id, sum(units) AS units FROM lines GROUP BY order_id
""")
spark.table("baskets").write.parquet(f"{OUT}/baskets")
spark.sql("SELECT units, count(*) AS n FROM baskets GROUP BY units").write.parquet(f"{OUT}/sizes")

spark.sql("CREATE TEMPORARY VIEW notes AS SELECT note, max(cents) AS most FROM orders GROUP BY note")
spark.sql("CREATE TABLE saved_notes USING parquet AS SELECT * FROM notes")
spark.sql("SELECT most, count(*) AS n FROM notes GROUP BY most").write.parquet(f"{OUT}/tops")
