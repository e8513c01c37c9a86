#include <fmt/format.h>

#include "afterglow/base/text.h"
#include "afterglow/fix/action.h"
#include "printers/printers.h"
#include "sql_text.h"

namespace afterglow::fix {

Layout layout_of(const CopyTable& copy) {
  if (copy.buckets > 0) return {copy.buckets, copy.sort_by};
  if (copy.sort_by.empty()) return {copy.files, copy.partition_by};
  std::vector<std::string> order = copy.partition_by;
  order.insert(order.end(), copy.sort_by.begin(), copy.sort_by.end());
  // Ranges keep like values in one file, so that its statistics can rule it out.
  return {copy.files, order, true, order};
}

std::string comment_lines(const std::vector<std::string>& comments, std::string_view mark) {
  constexpr std::size_t kLineWidth = 84;
  constexpr std::size_t kLongestComment = 600;
  std::string lines;
  for (const std::string& comment : comments) {
    // A backslash continues a comment in SQL, and can spell a line break in Scala.
    const std::string text = replace_all(printable(shorten(comment, kLongestComment)), "\\", "/");
    for (const std::string& line : wrap(replace_all(text, "${", "$ {"), kLineWidth)) {
      lines += fmt::format("{} {}\n", mark, line);
    }
  }
  return lines;
}

std::string schema_text(const std::vector<Named>& columns) {
  std::vector<std::string> fields;
  fields.reserve(columns.size());
  for (const Named& column : columns) fields.push_back(identifier(column.name) + " " + column.sql);
  return join(fields, ", ");
}

std::optional<std::string> print(const Script& script, Language language) {
  if (script.statements.empty()) return std::nullopt;
  if (language == Language::kSql) return print_sql(script);
  return language == Language::kScala ? print_scala(script) : print_pyspark(script);
}

}  // namespace afterglow::fix
