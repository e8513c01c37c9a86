"""A month of plays on a music service, with its tracks and who holds their rights."""

from pyspark.sql import SparkSession

PLAYS = 1_000_000
LISTENERS = 50_000
TRACKS = 20_000


def write(spark: SparkSession, folder: str) -> None:
    # Twenty accounts of a streaming farm make one play in twenty-five. Few tracks are hits.
    plays = spark.range(0, PLAYS, 1, 4).selectExpr(
        "id", f"pmod(hash(id, 1), IF(id % 25 = 0, 20, {LISTENERS})) AS listener"
    )
    plays.selectExpr(
        "hex(xxhash64(id)) AS playId",
        "bigint(listener) AS listenerId",
        f"int({TRACKS} * pow(pmod(hash(id, 2), 1000000) / 1000000, 4)) AS trackId",
        "array('US', 'US', 'US', 'GB', 'DE', 'FR', 'BR', 'JP')[pmod(hash(listener, 3), 8)]"
        " AS territory",
        "IF(pmod(hash(listener, 4), 5) < 2, 'premium', 'free') AS plan",
        f"1727740800 + id * 2678400 DIV {PLAYS} AS startedAt",
        "pmod(hash(id, 5), 240000) AS msPlayed",
        "concat('Player/8.', pmod(hash(listener, 6), 60), ' (mobile; arm64)') AS client",
        "concat('playlist:', pmod(hash(id, 7), 5000)) AS context",
    ).write.parquet(f"{folder}/plays", mode="overwrite")
    spark.range(0, TRACKS, 1, 1).selectExpr(
        "int(id) AS trackId",
        "concat('Song ', id) AS title",
        "concat('Artist ', pmod(hash(id, 8), 3000)) AS artist",
    ).write.parquet(f"{folder}/tracks", mode="overwrite")
    spark.range(0, TRACKS * 4, 1, 1).selectExpr(
        "int(id DIV 4) AS trackId",
        "concat('Rights holder ', pmod(hash(id, 9), 2500)) AS holder",
        "array('label', 'performer', 'publisher', 'writer')[int(id % 4)] AS role",
        "array(52, 23, 15, 10)[int(id % 4)] AS percent",
    ).write.parquet(f"{folder}/splits", mode="overwrite")
