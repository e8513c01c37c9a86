import math
import sys

from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F

DATA, OUT = sys.argv[1:3]
spark = SparkSession.builder.appName("fleet_trips").getOrCreate()


def haversine_m(lat1, lon1, lat2, lon2):  # @udf.python-row
    return 0 if lat1 is None else int(111000 * math.hypot(lat2 - lat1, lon2 - lon1))


spark.udf.register("haversine_m", haversine_m, "long")


def with_legs(pings):
    track = Window.partitionBy("vehicle_id").orderBy("epoch")
    return pings.withColumns({"prev_lat": F.lag("lat").over(track), "prev_lon": F.lag("lon").over(track)})


def register(name, reader=spark.read.parquet):
    reader(f"{DATA}/{name}").createOrReplaceTempView(name)


register("zones")
pings = (  # @cache.repeated-work
    spark.read.json(f"{DATA}/pings")  # @pruning.row-format
    .withColumn("ts", F.timestamp_seconds("epoch"))
    .withColumn("day", F.to_date("ts"))
    .join(spark.read.parquet(f"{DATA}/vehicles"), "vehicle_id")
)
pings.transform(with_legs).createOrReplaceTempView("legs")
KEYS = ", ".join(["depot", "vehicle_id", "day"])
daily = spark.sql(  # @cache.repeated-work
    f"""
    SELECT {KEYS}, sum(haversine_m(prev_lat, prev_lon, lat, lon)) AS metres,
           sum(coalesce(toll_cents, 0)) AS toll_cents, min(engine.fuel) AS lowest_fuel
    FROM legs
    LEFT JOIN zones ON lat BETWEEN lat_min AND lat_max AND lon BETWEEN lon_min AND lon_max -- @broadcast.nested-loop
    GROUP BY {KEYS}
    """
)
assert daily.filter("metres < 0").count() == 0
daily.write.mode("overwrite").parquet(f"{OUT}/vehicle_days")

for row in pings.select("depot").distinct().collect():
    speeding = pings.filter(f"depot = '{row.depot}' AND speed > 120")
    speeding.select("vehicle_id", "kind", "ts", "speed", "lat", "lon").coalesce(1).write.parquet(
        f"{OUT}/speeding_{row.depot}"
    )
