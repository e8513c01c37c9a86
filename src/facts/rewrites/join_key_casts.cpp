// Joins between keys of different types.

#include <algorithm>

#include "afterglow/base/text.h"
#include "afterglow/facts/joins.h"
#include "afterglow/facts/scans.h"
#include "plans/sites.h"

namespace afterglow::facts {
namespace {

struct JoinKeyCast : Site {
  plan::SourceColumn column;
  std::string type;
  std::string cast_type;
  std::string other_key;
};

std::vector<JoinKeyCast> join_key_cast_rows(const Facts& facts) {
  std::vector<JoinKeyCast> rows;
  for (const JoinFacts& join : facts.get<Joins>().all) {
    for (const plan::Side side : {plan::Side::kLeft, plan::Side::kRight}) {
      for (std::size_t i = 0; i < join.keys(side).size(); ++i) {
        if (!contains(join.keys(side)[i], "cast(")) continue;
        const plan::Expression& key = join.query->expression(join.keys(side)[i]);
        const plan::Expression* cast = &key;
        while (cast->kind != plan::ExpressionKind::kCast && &cast->uncast() != cast)
          cast = cast->arguments.data();
        const auto column = join.query->lineage().source(key.text);
        if (cast->kind != plan::ExpressionKind::kCast || !column) continue;
        const ScanFacts* scan = facts.get<Scans>().find(join.query->execution(),
                                                        join.query->plan().operators[column->scan]);
        if (scan == nullptr) continue;
        const auto field =
            std::ranges::find(scan->read_schema, column->column, &plan::SchemaField::name);
        if (field == scan->read_schema.end()) continue;
        // The job has already cast the text itself, so the join no longer compares text.
        if (field->type == "string" &&
            contains(join.query->lineage().expand(cast->arguments[0].text), "cast(")) {
          continue;
        }
        const plan::Expression& other = join.query->expression(join.keys(plan::other(side))[i]);
        rows.push_back({static_cast<const Site&>(join), *column, field->type, cast->name,
                        plan::to_sql(other.uncast())});
      }
    }
  }
  return rows;
}

}  // namespace

Table join_key_casts_table() {
  using R = JoinKeyCast;
  return site_table<join_key_cast_rows>("join_key_casts",
                                        "Columns that are cast to serve as a join key.")
      .column("name", "The table.", [](const R& r) { return r.column.table; })
      .column("column_name", "The column.", [](const R& r) { return r.column.column; })
      .column<&R::type>("stored_type", "Its type in the table.")
      .column<&R::cast_type>("cast_type", "The type that it is compared in.")
      .column<&R::other_key>(
          "other_key", "What it is compared with, as text for people (it may not be valid SQL).");
}

}  // namespace afterglow::facts
