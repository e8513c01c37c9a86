"""Monthly claims review: what to send back, what each provider is owed, and member risk."""

import sys

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

FILING_LIMIT_DAYS = 180
CONDITIONS = {
    "diabetes": (r"E1[01]\.", 3),
    "heart_failure": (r"I50\.", 5),
    "lung_disease": (r"J4[45]\.", 3),
    "kidney_disease": (r"N18\.", 4),
    "depression": (r"F3[23]\.", 2),
}


def latest_version(claims: DataFrame) -> DataFrame:
    newest = claims.groupBy("claim_id").agg(F.max("version").alias("version"))
    return claims.join(newest, ["claim_id", "version"])


def with_provider(claims: DataFrame, providers: DataFrame) -> DataFrame:
    # paper claims have no NPI, only the id from the old system
    same = (claims.billing_npi == providers.npi) | (claims.billing_legacy_id == providers.legacy_id)
    return claims.join(providers, same, "left").drop("npi", "legacy_id")


def payable(claims: DataFrame) -> DataFrame:
    return (
        claims.filter(F.col("provider_name").isNotNull())
        .filter(F.col("allowed_cents") > 0)
        .filter(F.datediff("received_date", "service_date") <= FILING_LIMIT_DAYS)
    )


def provider_spend(claims: DataFrame) -> DataFrame:
    month = F.trunc("service_date", "month").alias("month")
    return claims.groupBy("provider_name", "network", month).agg(
        F.count("*").alias("claims"),
        F.sum("billed_cents").alias("billed_cents"),
        F.sum("allowed_cents").alias("allowed_cents"),
    )


def member_risk(members: DataFrame, claims: DataFrame) -> DataFrame:
    for name, (pattern, _) in CONDITIONS.items():
        diagnosed = (
            claims.filter(F.col("diagnosis_codes").rlike(pattern)).select("member_id").distinct()
        )
        members = members.join(diagnosed.withColumn(name, F.lit(1)), "member_id", "left")
    score = sum(F.col(name) * weight for name, (_, weight) in CONDITIONS.items())
    return members.fillna(0, list(CONDITIONS)).withColumn("risk_score", score)


def main(data: str, out: str) -> None:
    spark = SparkSession.builder.appName("claims_review").getOrCreate()
    members = spark.read.parquet(f"{data}/members")
    providers = spark.read.parquet(f"{data}/providers")
    current = latest_version(spark.read.parquet(f"{data}/claims"))

    claims = with_provider(current, providers)
    accepted = payable(claims)
    rejected = claims.subtract(accepted)

    rejected.write.mode("overwrite").parquet(f"{out}/rejected_claims")
    provider_spend(accepted).write.mode("overwrite").parquet(f"{out}/provider_spend")
    member_risk(members, current).write.mode("overwrite").parquet(f"{out}/member_risk")


if __name__ == "__main__":
    main(*sys.argv[1:3])
