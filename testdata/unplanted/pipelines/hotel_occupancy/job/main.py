"""Revenue management's nightly build. Staging models become tables; reports are exported."""

import sys
from pathlib import Path

from pyspark.sql import SparkSession

data, out = sys.argv[1:3]
models = Path(__file__).parent / "models"
spark = SparkSession.builder.appName("hotel_occupancy").getOrCreate()

for source in Path(data).iterdir():
    spark.read.parquet(str(source)).createOrReplaceTempView(source.name)

for path in sorted(models.glob("staging/*.sql")):
    spark.sql(f"CREATE TABLE {path.stem} USING parquet AS {path.read_text()}")
    spark.sql(f"ANALYZE TABLE {path.stem} COMPUTE STATISTICS FOR ALL COLUMNS")

for path in sorted(models.glob("reports/*.sql")):
    spark.sql(path.read_text()).write.mode("overwrite").parquet(f"{out}/{path.stem}")
