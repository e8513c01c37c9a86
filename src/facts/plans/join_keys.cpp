#include "afterglow/facts/joins.h"
#include "plans/sites.h"

namespace afterglow::facts {
namespace {

struct JoinKey : Site {
  plan::Side side = plan::Side::kLeft;
  plan::SourceColumn source;
};

std::vector<JoinKey> join_key_rows(const Facts& facts) {
  std::vector<JoinKey> rows;
  for (const JoinFacts& join : facts.get<Joins>().all) {
    for (const plan::Side side : {plan::Side::kLeft, plan::Side::kRight}) {
      for (const std::string& key : join.keys(side)) {
        if (auto source = join.query->lineage().source(key)) {
          rows.push_back({static_cast<const Site&>(join), side, std::move(*source)});
        }
      }
    }
  }
  return rows;
}

}  // namespace

Table join_keys_table() {
  using R = JoinKey;
  return site_table<join_key_rows>("join_keys",
                                   "Each join key that is a table's column, looking through casts "
                                   "and aliases. The operator is the join.")
      .column("side", "`left` or `right`.", [](const R& r) { return to_string(r.side); })
      .column("scan_id", "The scan that reads it.", [](const R& r) { return r.source.scan; })
      .column("name", "The table that has the column.", [](const R& r) { return r.source.table; })
      .column("column_name", "The column.", [](const R& r) { return r.source.column; });
}

}  // namespace afterglow::facts
