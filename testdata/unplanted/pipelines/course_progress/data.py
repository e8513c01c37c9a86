"""An online school's enrolments, with their quiz attempts and video heartbeats."""

from pyspark.sql import SparkSession

ENROLMENTS = 90_000
ATTEMPTS = 1_300_000
HEARTBEATS = 2_600_000
COURSES = 100


def write(spark: SparkSession, folder: str) -> None:
    learner, course = "int(enrolment DIV 2) AS learner_id", f"int(enrolment % {COURSES})"
    spark.range(0, ENROLMENTS, 1, 1).selectExpr("id AS enrolment").selectExpr(
        learner,
        f"{course} AS course_id",
        "array('free', 'paid', 'employer')[pmod(hash(enrolment, 1), 3)] AS track",
    ).write.parquet(f"{folder}/enrolments", mode="overwrite")
    # One enrolment in twenty never starts.
    active = f"pmod(hash(id, 2), {ENROLMENTS * 19 // 20}) AS enrolment"
    spark.range(0, ATTEMPTS, 1, 2).selectExpr("id", active).selectExpr(
        "id AS attempt_id",
        learner,
        f"{course} AS course_id",
        f"{course} * 12 + pmod(hash(id, 3), 12) AS quiz_id",
        "timestamp_seconds(1725148800 + id * 9) AS submitted_at",
        "20 + pmod(hash(id, 4), 41) + pmod(hash(enrolment, 5), 41) AS score",
        "60 + pmod(hash(id, 6), 600) AS seconds_taken",
    ).write.parquet(f"{folder}/attempts", mode="overwrite")
    spark.range(0, HEARTBEATS, 1, 2).selectExpr(
        "id", f"pmod(hash(id DIV 10, 7), {ENROLMENTS * 19 // 20}) AS enrolment"
    ).selectExpr(
        learner,
        f"{course} * 30 + pmod(hash(id DIV 10, 8), 30) AS video_id",
        "timestamp_seconds(1725148800 + id * 4) AS sent_at",
        "5 + pmod(hash(id, 9), 26) AS seconds_watched",
    ).write.parquet(f"{folder}/heartbeats", mode="overwrite")
    spark.range(0, COURSES * 30, 1, 1).selectExpr(
        "int(id) AS video_id", "int(id DIV 30) AS course_id", "concat('Lecture ', id % 30) AS title"
    ).write.parquet(f"{folder}/videos", mode="overwrite")
    spark.range(0, COURSES * 12, 1, 1).selectExpr(
        "int(id) AS quiz_id",
        "concat('Course ', id DIV 12, ', week ', 1 + id % 12) AS title",
        "50 + 5 * pmod(hash(id, 10), 4) AS pass_mark",
    ).write.parquet(f"{folder}/quizzes", mode="overwrite")
