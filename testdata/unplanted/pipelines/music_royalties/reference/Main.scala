import org.apache.spark.sql.{DataFrame, SparkSession}
import org.apache.spark.sql.functions._

/** The month's royalty statements for each territory's collecting society, and the chart. */
object Main {
  val MinMsPlayed = 30000
  val MaxPlaysPerListener = 1000

  def farmAccounts(plays: DataFrame): DataFrame =
    plays
      .groupBy("listenerId")
      .agg(count("*").cast("int").as("plays"))
      .filter(col("plays") > MaxPlaysPerListener)

  def statements(counts: DataFrame, splits: DataFrame): DataFrame = {
    def share(microsPerPlay: Long) = (col("percent") * microsPerPlay / 100).cast("long")
    val micros = col("premium") * share(5200) + (col("plays") - col("premium")) * share(1100)
    counts
      .join(broadcast(splits), "trackId")
      .groupBy("territory", "holder", "role")
      .agg(sum("plays").as("plays"), sum(micros).as("micros"))
  }

  def main(args: Array[String]): Unit = {
    val Array(data, out) = args
    val spark = SparkSession.builder().appName("music_royalties")
      .config("spark.sql.shuffle.partitions", 2).getOrCreate()
    import spark.implicits._

    val plays = spark.read.parquet(s"$data/plays")
    val tracks = spark.read.parquet(s"$data/tracks")
    val splits = spark.read.parquet(s"$data/splits")

    farmAccounts(plays).write.mode("overwrite").parquet(s"$out/farm_accounts")
    val farms = spark.read.parquet(s"$out/farm_accounts")

    val counts = plays
      .filter($"msPlayed" >= MinMsPlayed)
      .join(farms, Seq("listenerId"), "left_anti")
      .groupBy("trackId", "territory")
      .agg(count("*").as("plays"), count_if($"plan" === "premium").as("premium"))
      .persist()

    statements(counts, splits).write.mode("overwrite").partitionBy("territory").parquet(s"$out/statements")

    val chart = counts
      .join(broadcast(tracks), "trackId")
      .groupBy("artist", "title")
      .agg(sum("plays").as("plays"))
      .orderBy($"plays".desc, $"title")
      .limit(200)
    chart.write.mode("overwrite").parquet(s"$out/chart")
  }
}
