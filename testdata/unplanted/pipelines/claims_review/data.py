"""A health insurer's claims with their amendments, its members and its providers."""

from pyspark.sql import SparkSession

CLAIMS = 500_000
MEMBERS = 80_000
PROVIDERS = 400
CODES = (
    "array('E11.9', 'E10.65', 'I10', 'I50.22', 'J44.1', 'J45.40', 'N18.3', 'F32.1', 'Z00.00',"
    " 'M54.5', 'R51', 'J06.9', 'K21.9', 'Z23', 'R05', 'H52.4', 'L70.0', 'S93.4', 'N39.0', 'R10.9',"
    " 'Z12.31', 'M25.56', 'B34.9', 'G43.9', 'R53.83', 'Z01.419', 'H66.9', 'D64.9', 'E55.9', 'R42')"
)


def write(spark: SparkSession, folder: str) -> None:
    # One claim in five was amended. Paper claims name the provider by its legacy id.
    versions = spark.range(0, CLAIMS * 6 // 5, 1, 4).selectExpr(
        "id AS row",
        f"id % {CLAIMS} AS id",
        f"int(1 + id DIV {CLAIMS}) AS version",
        f"pmod(hash(id % {CLAIMS}, 1), {PROVIDERS + 4}) AS provider",
        f"pmod(hash(id % {CLAIMS}, 2), 10) = 0 AS paper",
        f"date_add(DATE'2024-01-01', pmod(hash(id % {CLAIMS}, 3), 366)) AS service_date",
    )
    codes = ", ".join(f"{CODES}[pmod(hash(row, {seed}), 30)]" for seed in (4, 5, 6))
    versions.selectExpr(
        "concat('CLM', 100000000 + id) AS claim_id",
        "version",
        f"pmod(hash(id, 7), {MEMBERS}) AS member_id",
        "IF(paper, NULL, 1400000000 + provider * 37) AS billing_npi",
        "IF(paper, 7000 + provider, NULL) AS billing_legacy_id",
        "service_date",
        "date_add(service_date, pmod(hash(row, 8), 190)) AS received_date",
        f"concat_ws('|', {codes}) AS diagnosis_codes",
        "string(99200 + pmod(hash(id, 9), 300)) AS procedure_code",
        "bigint(5000 + pmod(hash(row, 10), 90000)) AS billed_cents",
        "bigint(100 * pmod(hash(row, 11), 50)) AS allowed_cents",
    ).write.parquet(f"{folder}/claims", mode="overwrite")
    spark.range(0, PROVIDERS, 1, 1).selectExpr(
        "int(1400000000 + id * 37) AS npi",
        "int(7000 + id) AS legacy_id",
        "concat('Clinic ', id) AS provider_name",
        "array('in', 'in', 'in', 'out')[pmod(hash(id, 12), 4)] AS network",
    ).write.parquet(f"{folder}/providers", mode="overwrite")
    spark.range(0, MEMBERS, 1, 1).selectExpr(
        "int(id) AS member_id",
        "1940 + pmod(hash(id, 13), 80) AS birth_year",
        "array('bronze', 'silver', 'gold')[pmod(hash(id, 14), 3)] AS plan",
    ).write.parquet(f"{folder}/members", mode="overwrite")
