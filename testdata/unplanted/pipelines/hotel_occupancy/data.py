"""Three years of a hotel chain's reservations, folio charges and competitors' prices."""

from pyspark.sql import SparkSession

RESERVATIONS = 500_000
RATE_SHOPS = 1_500_000
HOTELS = 60
CLOSURES = 240


def write(spark: SparkSession, folder: str) -> None:
    spark.range(0, RESERVATIONS, 1, 2).selectExpr(
        "id AS reservation_id",
        f"pmod(hash(id, 1), {HOTELS}) AS hotel_id",
        f"date_add(DATE'2022-01-01', int(id * 1096 DIV {RESERVATIONS})) AS check_in",
        "1 + pmod(hash(id, 2), 5) AS nights",
        "IF(pmod(hash(id, 3), 9) = 0, 'cancelled', 'checked_out') AS status",
        "array('direct', 'agency', 'corporate', 'group')[pmod(hash(id, 4), 4)] AS channel",
        "array('single', 'double', 'twin', 'suite')[pmod(hash(id, 5), 4)] AS room_type",
        "bigint(7000 + 100 * pmod(hash(id, 6), 200)) AS rate_cents",
        "concat('guest', pmod(hash(id, 7), 300000), '@example.com') AS guest_email",
        "hex(xxhash64(id)) AS confirmation",
    ).write.parquet(f"{folder}/reservations", mode="overwrite")
    spark.range(0, RESERVATIONS * 3, 1, 2).selectExpr(
        "id AS charge_id",
        f"least(id DIV 3 + pmod(hash(id, 8), 50), {RESERVATIONS - 1}) AS reservation_id",
        "array('restaurant', 'bar', 'spa', 'parking')[pmod(hash(id, 9), 4)] AS outlet",
        "bigint(300 + 50 * pmod(hash(id, 10), 200)) AS amount_cents",
    ).write.parquet(f"{folder}/folio_charges", mode="overwrite")
    spark.range(0, RATE_SHOPS, 1, 2).selectExpr(
        "id AS shop_id",
        f"pmod(hash(id, 11), {HOTELS}) AS hotel_id",
        f"date_add(DATE'2022-01-01', int(id * 1096 DIV {RATE_SHOPS})) AS stay_date",
        "concat('competitor ', pmod(hash(id, 12), 4)) AS competitor",
        "bigint(6000 + 100 * pmod(hash(id, 13), 240)) AS price_cents",
    ).write.parquet(f"{folder}/rate_shops", mode="overwrite")
    spark.range(0, HOTELS, 1, 1).selectExpr(
        "int(id) AS hotel_id",
        "concat('Grand Hotel ', id) AS hotel_name",
        "concat('city ', id % 20) AS city",
        "40 + pmod(hash(id, 14), 30) AS rooms",
    ).write.parquet(f"{folder}/hotels", mode="overwrite")
    spark.range(0, CLOSURES, 1, 1).selectExpr(
        f"pmod(hash(id, 15), {HOTELS}) AS hotel_id",
        "date_add(DATE'2022-01-01', pmod(hash(id, 16), 1096)) AS closed_on",
    ).write.parquet(f"{folder}/closures", mode="overwrite")
