"""Monthly claims review: what to send back, what each provider is owed, and member risk."""

import sys

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

FILING_LIMIT_DAYS = 180
CONDITIONS = {
    "diabetes": (["E10.", "E11."], 3),
    "heart_failure": (["I50."], 5),
    "lung_disease": (["J44.", "J45."], 3),
    "kidney_disease": (["N18."], 4),
    "depression": (["F32.", "F33."], 2),
}


def latest_version(claims: DataFrame) -> DataFrame:
    amended = claims.filter("version > 1").groupBy("claim_id").agg(F.max("version").alias("newest"))
    joined = claims.join(F.broadcast(amended.cache()), "claim_id", "left")
    return joined.filter("version = coalesce(newest, 1)").drop("newest")


def with_provider(claims: DataFrame, providers: DataFrame) -> DataFrame:
    # A claim has one of the two ids, and no legacy id is as long as an NPI.
    by_id = providers.select(
        F.explode(F.array("npi", "legacy_id")).alias("id"), "provider_name", "network"
    )
    same = F.coalesce("billing_npi", "billing_legacy_id") == by_id.id
    return claims.join(F.broadcast(by_id), same, "left").drop("id")


def is_payable() -> Column:
    in_time = F.datediff("received_date", "service_date") <= FILING_LIMIT_DAYS
    return F.col("provider_name").isNotNull() & (F.col("allowed_cents") > 0) & in_time


def provider_spend(claims: DataFrame) -> DataFrame:
    month = F.trunc("service_date", "month").alias("month")
    return claims.groupBy("provider_name", "network", month).agg(
        F.count("*").alias("claims"),
        F.sum("billed_cents").alias("billed_cents"),
        F.sum("allowed_cents").alias("allowed_cents"),
    )


def has_any(codes: list[str]) -> Column:
    return F.expr(" OR ".join(f"contains(diagnosis_codes, '{code}')" for code in codes))


def member_risk(members: DataFrame, claims: DataFrame) -> DataFrame:
    flags = [
        F.max(has_any(codes).cast("int")).alias(name) for name, (codes, _) in CONDITIONS.items()
    ]
    members = members.join(
        claims.groupBy("member_id").agg(*flags).hint("shuffle_hash"), "member_id", "left"
    )
    score = sum(F.col(name) * weight for name, (_, weight) in CONDITIONS.items())
    return members.fillna(0, list(CONDITIONS)).withColumn("risk_score", score)


def main(data: str, out: str) -> None:
    spark = (
        SparkSession.builder.appName("claims_review")
        .config("spark.sql.shuffle.partitions", 2)
        .getOrCreate()
    )
    members = spark.read.parquet(f"{data}/members")
    providers = spark.read.parquet(f"{data}/providers")
    current = latest_version(spark.read.parquet(f"{data}/claims"))

    claims = with_provider(current, providers)
    accepted = claims.filter(is_payable())
    rejected = claims.filter(~is_payable().eqNullSafe(True))

    rejected.write.mode("overwrite").parquet(f"{out}/rejected_claims")
    provider_spend(accepted).write.mode("overwrite").parquet(f"{out}/provider_spend")
    member_risk(members, current).write.mode("overwrite").parquet(f"{out}/member_risk")


if __name__ == "__main__":
    main(*sys.argv[1:3])
