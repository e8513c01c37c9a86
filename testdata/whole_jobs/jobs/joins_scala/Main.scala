import org.apache.spark.sql.{DataFrame, SparkSession}
import org.apache.spark.sql.functions._

object Main {
  def main(args: Array[String]): Unit = {
    val Array(data, out) = args
    val spark = SparkSession.builder().appName("joins_scala").getOrCreate()
    import spark.implicits._

    def table(name: String): DataFrame =
      spark.read.format("jdbc")
        .option("url", s"jdbc:derby:$data/shop")
        .option("dbtable", name)
        .load()

    val orders = spark.read.parquet(s"$data/orders")
    val customers = spark.read.parquet(s"$data/customers")
    val bands = spark.read.parquet(s"$data/bands")
    val lines = spark.read.parquet(s"$data/lines")

    val banded = orders
      .join(bands, orders("cents") >= bands("low") && orders("cents") < bands("high"), "left")
      .select($"order_id", bands("band"))
    val rows = banded.count()
    if (rows > 0) banded.write.parquet(s"$out/banded")

    orders
      .join(lines.hint("merge"), Seq("order_id"))
      .join(customers, Seq("customer_id"))
      .filter($"country" === "SE")
      .write.parquet(s"$out/swedish")

    table("orders").write.parquet(s"$out/orders")
    table("customers").write.parquet(s"$out/customers")
  }
}
