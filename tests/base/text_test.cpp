#include "afterglow/base/text.h"

#include "support/catch.h"

namespace afterglow {

TEST_CASE("numbers must fill the whole text") {
  CHECK(parse_integer("-12") == -12);
  CHECK_FALSE(parse_integer("12 "));
  CHECK_FALSE(parse_integer("99999999999999999999"));
  CHECK(parse_real("0.25") == 0.25);
  CHECK_FALSE(parse_real("0,25"));
  CHECK_FALSE(parse_real(""));
}

TEST_CASE("text is shortened by characters, on one line") {
  CHECK(shorten("a\n   b", 10) == "a b");
  CHECK(shorten("ééééééé", 5) == "éé...");
  CHECK(text_width("né") == 2);
}

TEST_CASE("wrapping keeps long words whole") {
  CHECK(wrap("it spilled (222 MiB) in 3 s", 16) ==
        std::vector<std::string>{"it spilled", "(222 MiB) in 3 s"});
  CHECK(wrap("one two unbreakable x", 7) ==
        std::vector<std::string>{"one two", "unbreakable", "x"});
}

TEST_CASE("a terminal gets no control character but line feeds") {
  const std::string shown = printable("a\x1b[2J\r\xc2\x9b\n");
  CHECK(shown.find_first_of("\x1b\r\x9b") == std::string::npos);
  CHECK(shown.starts_with("a"));
  CHECK(shown.ends_with("\n"));
}

TEST_CASE("only a near name is suggested") {
  CHECK(suggestion("diagnoze", {"query", "diagnose"}) == "; did you mean diagnose?");
  CHECK(suggestion("xyzzy", {"query", "diagnose"}).empty());
}

TEST_CASE("the hash behind finding ids never changes") {
  // XXH64 of no bytes is ef46db3751d8e999.
  CHECK(stable_hash("") == "ef46db3751d8");
}

}  // namespace afterglow
