import org.apache.spark.sql.{DataFrame, Dataset, SparkSession}
import org.apache.spark.sql.functions._

case class Play(playId: String, listenerId: Long, trackId: Int, territory: String, plan: String,
                startedAt: Long, msPlayed: Int, client: String, context: String)

/** The month's royalty statements for each territory's collecting society, and the chart. */
object Main {
  val MinMsPlayed = 30000
  val MaxPlaysPerListener = 1000

  def farmAccounts(plays: Dataset[Play]): DataFrame = {
    import plays.sparkSession.implicits._
    plays
      .groupByKey(_.listenerId)
      .mapGroups((listener, rows) => (listener, rows.size))
      .filter(_._2 > MaxPlaysPerListener)
      .toDF("listenerId", "plays")
  }

  def statement(plays: DataFrame, splits: DataFrame): DataFrame = {
    val microsPerPlay = when(col("plan") === "premium", 5200L).otherwise(1100L)
    plays
      .join(splits, "trackId")
      .withColumn("micros", (microsPerPlay * col("percent") / 100).cast("long"))
      .groupBy("holder", "role")
      .agg(count("*").as("plays"), sum("micros").as("micros"))
  }

  def main(args: Array[String]): Unit = {
    val Array(data, out) = args
    val spark = SparkSession.builder().appName("music_royalties")
      .config("spark.sql.shuffle.partitions", 8).getOrCreate()
    import spark.implicits._

    val plays = spark.read.parquet(s"$data/plays").as[Play]
    val tracks = spark.read.parquet(s"$data/tracks")
    val splits = spark.read.parquet(s"$data/splits")

    val farms = farmAccounts(plays)
    farms.write.mode("overwrite").parquet(s"$out/farm_accounts")

    val payable = plays
      .filter(_.msPlayed >= MinMsPlayed)
      .join(farms, Seq("listenerId"), "left_anti")
      .persist()

    val territories = payable.select("territory").distinct().as[String].collect()
    for (territory <- territories) {
      statement(payable.filter($"territory" === territory), splits)
        .write.mode("overwrite").parquet(s"$out/statements/territory=$territory")
    }

    val chart = payable
      .join(tracks, "trackId")
      .rdd
      .map(row => ((row.getAs[String]("artist"), row.getAs[String]("title")), 1L))
      .reduceByKey(_ + _)
      .map { case ((artist, title), count) => (artist, title, count) }
      .toDF("artist", "title", "plays")
      .orderBy($"plays".desc, $"title")
      .limit(200)
    chart.write.mode("overwrite").parquet(s"$out/chart")
  }
}
