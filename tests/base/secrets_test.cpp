#include "afterglow/base/secrets.h"

#include "afterglow/base/text.h"
#include "support/catch.h"

namespace afterglow {
namespace {

/// The text with guillemets around each credential.
std::string marked(std::string text, Syntax syntax) {
  const std::vector<Secret> found = find_secrets(text, syntax);
  for (auto one = found.rbegin(); one != found.rend(); ++one)
    text.insert(one->end, "»").insert(one->start, "«");
  return text;
}

void check_marks(const std::string& expected, Syntax syntax) {
  const std::string text = replace_all(replace_all(expected, "«", ""), "»", "");
  CHECK(marked(text, syntax) == expected);
  const std::string masked = mask_secrets(text);
  CHECK(mask_secrets(masked) == masked);
}

}  // namespace

TEST_CASE("credentials in errors, SQL and code are found, whole and alone") {
  for (const std::string text : {
           "jdbc:postgresql://db/shop?user=etl&password=«a,b)c&d»&ssl=true",
           "jdbc:sqlserver://db;user=etl;Password=«my pass&x»;encrypt=true",
           "jdbc:sqlserver://db;password={«a;b}}c»};encrypt=true",
           "jdbc:teradata://db/PASSWORD=«a/b»,USER=etl",
           "jdbc:mysql://address=(host=db)(password=«abc»)(user=etl)/shop",
           "jdbc:db2://db:50000/shop:user=etl;password=«abc»;",
           "jdbc:oracle:thin:scott/«ti@ger»@//db.example:1521/X",
           "postgresql://etl:«a/b+c»@db.example:5432/shop",
           "https://«0123abcd»@o1.example/42",
           "https://hooks.slack.com/«services/T0/B0/abc»",
           "https://maps.example/v1?key=«abc» password: «def» aws_secret_access_key = «ghi»",
           "wasbs://c@a.example/x?sv=1&sig=«abc%3D»",
           "url=db%3Fuser%3Detl%26password%3D«abc»%26ssl%3D1",
           "java -Dapi.token=«abc» -Ddb.pw=«def» -Dsigning.key=«ghi» -Xmx1g",
           "main.py --password «abc» --conf spark.myapp.x=«def» --conf spark.executor.cores=4",
           "curl -u etl:«abc» -H 'Authorization: Basic «ZXRsOmFiYw==»' -H 'x-api-key: «def»'",
           "CREATE TABLE t USING jdbc OPTIONS (password\t'«it''s»', `pwd` '«b»', token = \"«c»\")",
           "CREATE USER etl IDENTIFIED BY '«abc»'",
           "SET my.anything = «a b,c»;",
           "SELECT aes_encrypt(concat(a, ','), '«abcdefghijklmnop»', 'GCM') FROM t",
           "  AND signer_key = '«a1b2c3d4e5f6g7h8i9»'",
           "Login failed with user = etl and vault_key = «a1b2c3d4e5f6g7h8i9»",
           "Login failed on vault_key = «a1b2c3d4.e5f6g7h8i9»",
           "SELECT 1 -- password = «swordfish»",
           R"({"secret": "«a\"b»", "inner": "{\"pass\": \"«abc»\"}"})",
           R"(spark.conf.set("fs.azure.account.key.a.dfs.core.windows.net", "«abc»"))",
           "<name>fs.s3a.secret.key</name><value>«abc»</value>",
           "-----BEGIN RSA PRIVATE KEY-----«\nMIIE\nabc\n»-----END RSA PRIVATE KEY-----",
           "Map(url -> x, password -> «a,b», user -> etl)",
       }) {
    check_marks(text, Syntax::kProse);
  }
}

TEST_CASE("a credential in a plan leaves the plan's columns and brackets") {
  for (const std::string text : {
           "Filter (Contains(url#1, ?token=«a)b») AND (n#2 > 1))",
           "Project [concat(x?password=«abc»,b#2) AS c#3]",
           "Filter (password#3 = «hunter2»)",
           "PushedFilters: [EqualTo(password,«hunter2»)], ReadSchema: struct<password:string>",
           "Project [aes_encrypt(a#1, «abc,def)ijklmnop», GCM, DEFAULT, , ) AS b#2]",
           ("staticinvoke(class X, BinaryType, aesEncrypt, cast(a#1 as binary), "
            "«0x5A5134396162636465», GCM)"),
           "SetCommand (my.anything,Some(«a)b»))",
       }) {
    check_marks(text, Syntax::kPlan);
  }
}

TEST_CASE("what only looks like a credential is kept") {
  for (const std::string text : {
           "s3://bucket/tokens/day=1",
           "s3://bucket/token=the/DATE_KEY=20240101",
           "abfss://container@account.example/path",
           "hdfs://namenode:8020/user/jane@example.com",
           "SELECT * FROM a JOIN b ON a.token = b.token WHERE token=old_token AND C_KEY=O_KEY",
           "SELECT regexp_extract(url, 'token=([^&]+)', 1) FROM t WHERE x IN ('token', 'word')",
           "    AND s_nationkey = nation_keys1.n_nationkey_2",
           "UPDATE t\nSET t.name = other",
           "SET spark.sql.shuffle.partitions = 8",
           "Cannot refresh token: No space left on device",
           "Unable to load credentials: java.lang.OutOfMemoryError",
           "Access denied (using password: YES)",
       }) {
    check_marks(text, Syntax::kProse);
  }
  for (const std::string text : {
           "Filter (password#12 = token#13)",
           "Filter (token#12 = the)",
           "Project [(token = old_token)#4]",
           "Filter (regexp_extract(city#11, token=\"(.*), 1) = x)",
           "Project [aes_encrypt(a#1, customer_encryption_key#2, GCM)]",
           "ReadSchema: struct<token:string,secret:int>",
       }) {
    check_marks(text, Syntax::kPlan);
  }
}

TEST_CASE("a setting is shown only if it is known to be harmless") {
  for (const std::string value : {"200", "1.5g", "30 seconds", "True", "", "snappy", "org.a.B"})
    CHECK(mask_setting("spark.myapp.x", value, false) == value);
  CHECK(mask_setting("spark.yarn.queue", "night", false) == "night");
  CHECK(mask_setting("spark.myapp.x", "night", false) == kMask);
  CHECK(mask_setting("spark.myapp.x", "night", true) == "night");
  CHECK(mask_setting("spark.myapp.password", "123456", true) == kMask);
  CHECK(mask_setting("spark.hadoop.fs.azure.account.key.shop.example", "1234", false) == kMask);
  CHECK(mask_setting("spark.driver.extraJavaOptions", "-XX:+UseG1GC -Da='b c' -Dn=1", false) ==
        "-XX:+UseG1GC -Da=*********(redacted) -Dn=1");
}

TEST_CASE("a text holds a mask if it cannot be used as printed") {
  for (const std::string text : {"a = '*********(redacted-2)'", "value_bcdfghj", "?password=abc"})
    CHECK(holds_mask(text));
  for (const std::string text : {"user_country = 'DE'", "df.join(other, \"token\")", "count(*)"})
    CHECK_FALSE(holds_mask(text));
}

}  // namespace afterglow
