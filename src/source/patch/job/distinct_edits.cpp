// Deletes a distinct. The rows are the same for every query that it feeds, so it may be shared.

#include <algorithm>

#include "afterglow/base/words.h"
#include "afterglow/plan/deduplication.h"
#include "patch/job/job_edits.h"

namespace afterglow::source {
namespace {

/// Makes each UNION of a chain a UNION ALL.
Edits unite_all(const Flow& flow, const Node& united) {
  const Tokens sql(flow.file(united.span).text, FileType::kSql, united.span.begin);
  Edits edits;
  int at = 0;
  for (std::size_t left = united.inputs.size() - 1; left > 0; --left, ++at) {
    at = sql.find({at, sql.all().end}, {"union", "intersect", "except", "minus"});
    if (!sql[at].is("union"))
      throw Refusal("The UNION at {} is mixed with INTERSECT or EXCEPT.", flow.place(united.span));
    if (sql[at + 1].is("all")) continue;
    const std::size_t end = sql[sql[at + 1].is("distinct") ? at + 1 : at].end;
    const bool is_upper = flow.file(united.span).text[sql[at].begin] == 'U';
    edits.push_back({{united.span.file, sql[at].end, end}, is_upper ? " ALL" : " all"});
  }
  return edits;
}

Edits without_distinct(const Flow& flow, const Node& aggregate) {
  const Block& block = flow.blocks[aggregate.block];
  require_fits_block(block, "");
  const Tokens sql(flow.file(block.select).text, FileType::kSql, block.select.begin);
  const int word = sql[1].kind == TokenKind::kHint ? 2 : 1;
  // With a GROUP BY, the node stands for that.
  if (!sql[word].is("distinct") || aggregate.span.begin != block.select.begin) {
    throw Refusal("The SQL at {} is not a simple SELECT DISTINCT.", flow.place(aggregate.span));
  }
  return {{{block.select.file, sql[word - 1].end, sql[word].end}, ""}};
}

}  // namespace

Edits edit_remove_distinct(const JobTarget& target) {
  const Flow& flow = target.flow();
  const Target own{target.own_match(), target.action, {}, target.omissions};
  const auto step = plan::as_deduplication(own.match.query(), own.op());
  if (step && step->of_union) {
    const model::Operator& united = own.match.query().below(*step->input, {plan::Kind::kProject});
    const std::vector<int> unions = own.match.nodes_of(united);
    if (!unions.empty() && flow[unions.front()].block >= 0) {
      const Node& node = flow[own.only(unions)];
      if (Edits edits = unite_all(flow, node); !edits.empty()) return edits;
    }
  }
  const int id = own.only(own.match.nodes_of(own.op()));
  const Node& node = flow[id];
  if (flow.instances(id).size() > 1)
    throw Refusal(
        "The distinct at {} is in shared code that also runs on other data, which may have "
        "duplicates.",
        flow.place(node.span));
  if (node.block >= 0) return without_distinct(flow, node);
  if (!words::is_one_of(node.verb, {"distinct", "dropDuplicates", "drop_duplicates"})) {
    throw Refusal("The call at {} is not distinct() or dropDuplicates().", flow.place(node.span));
  }
  return {Code(flow, node.span.file).delete_call(node.span)};
}

}  // namespace afterglow::source
