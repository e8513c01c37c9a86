#include <algorithm>
#include <map>
#include <memory>
#include <utility>

#include "afterglow/base/text.h"
#include "read/readers.h"

namespace afterglow::source {
namespace {

class SqlReader {
 public:
  SqlReader(Flow& flow, std::string_view text, EmbeddedSql host)
      : flow_(&flow),
        shared_tokens_(std::make_shared<const Tokens>(text.substr(0, host.text.end), FileType::kSql,
                                                      host.text.begin)),
        tokens_(*shared_tokens_),
        host_(std::move(host)) {}

  /// Returns the rows of the last statement, if it is a query. With `runs_queries`, each is run.
  std::optional<int> read(bool runs_queries, const std::string& model = "") {
    std::optional<int> rows;
    const std::vector<Range> statements = tokens_.statements(tokens_.all());
    for (Range statement : statements) {
      // Such as dbt's {{ config(...) }}.
      while (tokens_[statement.begin].kind == TokenKind::kTemplate) ++statement.begin;
      common_tables_.clear();
      rows = read_statement(statement);
      if (!rows || !runs_queries) continue;
      Node action = action_of(*rows, statement);
      if (statements.size() == 1 && !model.empty()) {
        action.name = model;
        action.is_model = true;
        flow_->views.push_back({model, *rows, action.span, true});
      }
      flow_->add(std::move(action));
    }
    return rows;
  }

 private:
  static constexpr int kDeepestQuery = 100;

  Span span_of(Range range) const {
    return {host_.text.file, tokens_[range.begin].begin,
            std::max(tokens_[range.begin].begin, tokens_[range.end - 1].end)};
  }

  Node node_of(Step step, Range range, std::vector<int> inputs, bool with_words = true) const {
    return {.step = step,
            .span = span_of(range),
            .inputs = std::move(inputs),
            .words = with_words ? words_of(tokens_, range) : Words(),
            .block = block_,
            .scope = host_.scope};
  }

  Node action_of(int rows, Range range) const {
    Node action = node_of(Step::kAction, range, {rows}, false);
    action.verb = "sql";
    action.stack = host_.stack;
    return action;
  }

  bool starts_query(int at) const {
    while (tokens_[at].is("(")) ++at;
    return tokens_[at].is_any({"select", "with"});
  }

  /// dbt's ref() and source() name their table last.
  std::string name_part(const Token& token) const {
    if (token.kind != TokenKind::kTemplate) return token.text;
    const std::string plain = replace_all(replace_all(token.text, " ", ""), "\"", "'");
    const std::vector<std::string_view> parts = split(plain, '\'');
    const bool names_table = plain.starts_with("{{ref('") || plain.starts_with("{{source('");
    return names_table && parts.size() >= 3 ? std::string(parts[parts.size() - 2])
                                            : interpolate(token.text, host_.constants);
  }

  /// Reads `db.table` or parquet.`path` into the node, and moves past it.
  void read_name(int& at, int end, Node& node) const {
    std::string name = name_part(tokens_[at++]);
    for (; at < end; ++at) {
      const bool touches =
          tokens_[at].begin == tokens_[at - 1].end && tokens_[at].kind != TokenKind::kSymbol;
      if (!touches && !tokens_[at].is(".") && !tokens_[at - 1].is(".")) break;
      name += name_part(tokens_[at]);
    }
    const Token& last = tokens_[at - 1];
    node.by_path = last.content > 0 && (contains(last.text, "/") || contains(last.text, "{"));
    if (node.by_path) {
      const std::string_view path = flow_->text({host_.text.file, last.content, last.end - 1});
      node.name = path_key(interpolate(path, host_.constants));
    } else {
      name_table(node, name);
    }
  }

  std::optional<int> read_statement(Range range) {
    read_common_tables(range);
    if (starts_query(range.begin)) return read_query(range);
    const Token& verb = tokens_[range.begin];
    if (!verb.is_any({"create", "replace", "insert", "cache", "merge"})) return std::nullopt;
    int at = range.begin;
    while (tokens_[at].is_any({"create",    "or",       "replace",      "global", "temp",
                               "temporary", "external", "materialized", "view",   "table",
                               "if",        "not",      "exists",       "insert", "into",
                               "overwrite", "cache",    "lazy",         "merge",  "local"})) {
      ++at;
    }
    const Words head = words_of(tokens_, {range.begin, at});
    Node target;
    if (tokens_[at].is("directory")) {
      target.name = path_key(interpolate(tokens_[++at].text, host_.constants));
    } else if (at < range.end) {
      read_name(at, range.end, target);
    }
    if (verb.is("cache")) flow_->cached_views.insert(target.name);
    while (at < range.end && !starts_query(at)) at = tokens_.next(at);
    const Token& named = tokens_[tokens_.find(range, {"view"}) + 1];
    if (at >= range.end && named.kind == TokenKind::kTemplate && !host_.stack.empty() &&
        tokens_[range.end - 1].kind == TokenKind::kTemplate) {
      // CREATE TEMPORARY VIEW {name} AS {sql}
      Node unseen = node_of(Step::kUnknown, range, {}, false);
      unseen.verb = "sql";
      flow_->views.push_back({target.name, flow_->add(std::move(unseen)), span_of(range), false,
                              host_.stack.back(), named.text.substr(1, named.text.size() - 2)});
    }
    if (at >= range.end) return read_file_view(range, head, target.name);
    int rows = read_query({at, verb.is("merge") ? tokens_.next(at) : range.end});
    if (verb.is("merge")) rows = flow_->add(node_of(Step::kUnknown, range, {rows}));
    if (verb.is("cache")) rows = flow_->add(node_of(Step::kCache, range, {rows}, false));
    if (head.contains("view") || verb.is("cache")) {
      flow_->views.push_back({target.name, rows, span_of(range)});
      if (!host_.stack.empty() && host_.stack.back().file == host_.text.file) {
        flow_->views.back().call = host_.stack.back();
      }
      if (verb.is("cache") && !head.contains("lazy")) flow_->add(action_of(rows, range));
      if (!verb.is("cache") && !head.contains("temp") && !head.contains("temporary")) {
        flow_->add(node_of(Step::kEscape, range, {rows}, false));
      }
    } else {
      Node action = action_of(rows, range);
      action.name = target.name;
      action.database = target.database;
      flow_->add(std::move(action));
    }
    return std::nullopt;
  }

  /// CREATE TEMPORARY VIEW v USING parquet OPTIONS (path '...')
  std::optional<int> read_file_view(Range range, const Words& head, const std::string& name) {
    for (int at = range.begin; head.contains("view") && at < range.end; ++at) {
      if (lowercase(tokens_[at].text) != "path") continue;
      Node read = node_of(Step::kRead, range, {}, false);
      const Token& path = tokens_[tokens_[at + 1].is("=") ? at + 2 : at + 1];
      read.name = path_key(interpolate(path.text, host_.constants));
      read.by_path = true;
      read.block = new_block(range);
      flow_->views.push_back({name, flow_->add(std::move(read)), span_of(range)});
      break;
    }
    return std::nullopt;
  }

  void read_common_tables(Range& range) {
    if (!tokens_[range.begin].is("with")) return;
    do {
      int at = range.begin + 1;
      const std::string& name = tokens_[at++].text;
      const int listed = at;
      while (at < range.end &&
             !(tokens_[at].is("(") && (starts_query(at) || tokens_[at - 1].is("as")))) {
        at = tokens_.next(at);
      }
      int rows = read_query(tokens_.inside(at));
      if (listed < at && tokens_[listed].is("(")) {
        Node renamed = node_of(Step::kUse, {listed, at}, {rows});
        renamed.outputs = words_of(tokens_, tokens_.inside(listed));
        rows = flow_->add(std::move(renamed));
      }
      common_tables_[name] = rows;
      range.begin = std::min(tokens_.next(at), range.end);
    } while (range.size() > 0 && tokens_[range.begin].is(","));
  }

  int read_query(Range range) {
    if (depth_ >= kDeepestQuery) return flow_->add(node_of(Step::kUnknown, range, {}, false));
    ++depth_;
    const std::map<std::string, int> outer_tables = common_tables_;
    const int outer_block = block_;
    read_common_tables(range);
    const int tail = find_clause(range, {"order", "sort", "distribute", "cluster", "limit"});
    const std::size_t first_block = flow_->blocks.size();
    int rows = read_set_operations({range.begin, tail});
    for (std::size_t id = first_block; id < flow_->blocks.size(); ++id) {
      Clauses& sql = flow_->blocks[id].sql;
      if (sql.query.size() > 0) continue;
      sql.query = range;
      if (sql.all == Range{range.begin, tail}) sql.tail = {tail, range.end};
    }
    for (int at = tail; at < range.end;) {
      const int end = find_clause({at + 1, range.end}, {"sort", "limit"});
      const Step step = tokens_[at].is("limit")                 ? Step::kLimit
                        : tokens_[at].is_any({"order", "sort"}) ? Step::kSort
                                                                : Step::kRepartition;
      rows = flow_->add(node_of(step, {at, end}, {rows}));
      at = end;
    }
    common_tables_ = outer_tables;
    block_ = outer_block;
    --depth_;
    return rows;
  }

  /// As Tokens::find, but passes over a column that is named like a clause.
  int find_clause(Range range, std::initializer_list<std::string_view> keywords) const {
    for (;; ++range.begin) {
      range.begin = tokens_.find(range, keywords);
      if (range.size() <= 0) return range.end;
      const Token& word = tokens_[range.begin];
      const Token& next = tokens_[range.begin + 1];
      const Token& last = tokens_[range.begin - 1];
      if (word.is_any({"order", "sort", "distribute", "cluster", "group"}) && !next.is("by"))
        continue;
      if ((word.is("window") && !tokens_[range.begin + 2].is("as")) || last.is_any({"as", ","}) ||
          (word.is("except") && last.is("*")) || word.content > 0 ||
          (word.is("from") && last.is("distinct"))) {
        continue;
      }
      return range.begin;
    }
  }

  int read_set_operations(Range range) {
    int rows = -1;
    for (int at = range.begin; rows < 0 || at < range.end;) {
      const int operation = at;
      if (rows >= 0) at += tokens_[at + 1].is_any({"all", "distinct"}) ? 2 : 1;
      const int end = find_clause({at, range.end}, {"union", "intersect", "except", "minus"});
      const int branch =
          tokens_[at].is("(") ? read_query(tokens_.inside(at)) : read_select({at, end});
      if (rows < 0) {
        rows = branch;
      } else if (tokens_[operation].is("union") && (*flow_)[rows].step == Step::kUnion) {
        flow_->nodes[rows].inputs.push_back(branch);
      } else {
        const Step step = tokens_[operation].is("union") ? Step::kUnion : Step::kJoin;
        rows = flow_->add(node_of(step, {operation, at}, {rows, branch}));
      }
      at = end;
    }
    return rows;
  }

  int new_block(Range range) {
    Block block{.select = span_of({range.begin, range.begin + 1}), .host_quote = host_.quote};
    for (int at = range.begin + 1; at <= range.end; ++at) {
      block.has_control = block.has_control || tokens_[at].after_control;
    }
    block.sql = {
        .tokens = shared_tokens_, .all = range, .common_tables = common_tables_, .outer = outer_};
    flow_->blocks.push_back(std::move(block));
    return static_cast<int>(flow_->blocks.size()) - 1;
  }

  Clauses& clauses() { return flow_->blocks[block_].sql; }

  /// A query in an expression, at its bracket.
  int read_subquery(int open) {
    const int outer = std::exchange(outer_, block_);
    Node use = node_of(Step::kUse, {open, tokens_.next(open)}, {read_query(tokens_.inside(open))});
    use.verb = "subquery";
    outer_ = outer;
    const int id = flow_->add(std::move(use));
    return clauses().subqueries[open] = id;
  }

  Range clause(Range select, std::string_view keyword) const {
    const int begin = find_clause(select, {keyword});
    return {begin, find_clause({begin + 1, select.end},
                               {"where", "group", "having", "window", "qualify"})};
  }

  int read_select(Range range) {
    if (!tokens_[range.begin].is("select")) return flow_->add(node_of(Step::kUnknown, range, {}));
    block_ = new_block(range);
    const Range from = clause(range, "from");
    const Range where = clause(range, "where");
    Range list = {range.begin + 1, from.begin};
    while (tokens_[list.begin].kind == TokenKind::kHint) ++list.begin;
    const Range hint = {range.begin + 1, list.begin};
    int rows = from.size() > 1 ? read_from({from.begin + 1, from.end}, where)
                               : flow_->add(node_of(Step::kProject, range, {}));
    Block& block = flow_->blocks[block_];
    block.from_end = span_of(from).end;
    if (hint.size() > 0) block.hint = span_of(hint);
    if (where.size() > 1) {
      block.where = span_of({where.begin + 1, where.end});
      block.where_has_or = tokens_.has(where, {"or"});
      rows = read_filter(where, rows);
    }
    const Words listed = words_of(tokens_, list);
    const Range group = clause(range, "group");
    Clauses& sql = clauses();
    sql.is_distinct = tokens_[list.begin].is("distinct");
    if (sql.is_distinct || tokens_[list.begin].is("all")) ++list.begin;
    sql.list = list;
    sql.from = from.size() > 0 ? from : Range{list.end, list.end};
    sql.where = where.size() > 0 ? where : Range{sql.from.end, sql.from.end};
    sql.group = group.size() > 0 ? group : Range{sql.where.end, sql.where.end};
    sql.having = clause(range, "having");
    sql.is_grouped = group.size() > 0 || sql.having.size() > 0 || has_aggregate(list);
    sql.has_window = clause(range, "qualify").size() > 0;
    if (sql.is_grouped || sql.is_distinct) {
      Node aggregate = node_of(Step::kAggregate, group.size() > 0 ? group : range, {rows});
      aggregate.words.insert(listed.begin(), listed.end());
      rows = flow_->add(std::move(aggregate));
    }
    for (const std::string_view keyword : {"having", "qualify"}) {
      if (const Range test = clause(range, keyword); test.size() > 1)
        rows = read_filter(test, rows);
    }
    rows = read_columns(list, clause(range, "window"), rows);
    clauses().top = rows;
    const Words hints = words_of(tokens_, hint);
    const bool moves = hints.contains("repartition") || hints.contains("rebalance") ||
                       hints.contains("repartition_by_range");
    if (!moves && !hints.contains("coalesce")) return rows;
    return flow_->add(node_of(moves ? Step::kRepartition : Step::kCoalesce, hint, {rows}));
  }

  bool has_aggregate(Range list) const {
    for (int at = list.begin; at < list.end; at = starts_query(at) ? tokens_.next(at) : at + 1) {
      if (is_aggregate_function(tokens_[at]) && tokens_[at + 1].is("(") &&
          !tokens_[tokens_.next(at + 1)].is("over")) {
        return true;
      }
    }
    return false;
  }

  int read_columns(Range list, Range named_windows, int rows) {
    Node project = node_of(Step::kProject, list, {});
    for (const Range item : tokens_.split(list, {","})) {
      const Token& last = tokens_[item.end - 1];
      clauses().outputs.push_back(read_output(tokens_, item));
      if (last.is("*") && (item.size() == 1 || flow_->blocks[block_].relations == 1)) {
        project.keeps_columns = true;
      }
      const Words used = words_of(tokens_, {item.begin, item.end - 1});
      if (item.size() > 1 && last.is_word() && !tokens_[item.end - 2].is(".")) {
        project.definitions.emplace_back(last.text, used);
      }
      if (last.is_word()) project.outputs.insert(last.text);
      if (generates_rows(used)) rows = flow_->add(node_of(Step::kGenerate, item, {rows}));
      for (int at = item.begin; at < item.end; at = starts_query(at) ? tokens_.next(at) : at + 1) {
        if (!tokens_[at].is("over")) continue;
        clauses().has_window = true;
        Node window = node_of(Step::kWindow, item, {rows});
        window.words.merge(words_of(tokens_, named_windows));
        rows = flow_->add(std::move(window));
        break;
      }
    }
    for (const int open : subqueries_in(list)) {
      project.subqueries.push_back(read_subquery(open));
    }
    project.inputs = {rows};
    return flow_->add(std::move(project));
  }

  std::vector<int> subqueries_in(Range range) const {
    std::vector<int> opens;
    for (int at = range.begin; at < range.end; ++at) {
      if (!tokens_[at].is("(")) continue;
      // Such as ((SELECT ...) UNION (SELECT ...)).
      const bool unites = starts_query(at) && tokens_[tokens_.next(at + 1)].is_any(
                                                  {"union", "intersect", "except", "minus"});
      if (!unites && !tokens_[at + 1].is_any({"select", "with"})) continue;
      opens.push_back(at);
      at = tokens_.next(at) - 1;
    }
    return opens;
  }

  int read_filter(Range range, int rows) {
    Node filter = node_of(Step::kFilter, range, {});
    filter.condition = flow_->text(span_of({range.begin + 1, range.end}));
    for (const Range term : sql_conjuncts(tokens_, {range.begin + 1, range.end})) {
      const std::vector<int> opens = subqueries_in(term);
      if (opens.empty())
        filter.predicates.push_back(read_predicate(tokens_, term, host_.text.file, {}));
      for (const int open : opens) {
        const int other = read_subquery(open);
        if (tokens_[open - 1].is_any({"in", "exists"})) {
          Node join = node_of(Step::kJoin, term, {rows, other});
          if (opens.size() > 1) join.span = span_of({open - 1, tokens_.next(open)});
          join.verb = tokens_[open - 2].is("not") ? "anti" : "semi";
          rows = flow_->add(std::move(join));
        } else {
          filter.subqueries.push_back(other);
        }
      }
    }
    filter.inputs = {rows};
    return flow_->add(std::move(filter));
  }

  bool starts_join(int at) const {
    const Token& word = tokens_[at];
    if (word.is("lateral")) return tokens_[at + 1].is("view");
    return !tokens_[at - 1].is(".") &&
           (word.is_any({",", "join"}) ||
            (word.is_any({"inner", "cross", "left", "right", "full", "natural", "semi", "anti"}) &&
             !tokens_[at + 1].is_any({"(", "."})));
  }

  int next_join(int at, int end) const {
    while (at < end && !starts_join(at)) at = tokens_.next(at);
    return std::min(at, end);
  }

  /// The terms of WHERE that use the relation's alias, or else all.
  Words words_for(int relation, Range where) const {
    const std::string qualifier = lowercase((*flow_)[relation].alias) + ".";
    const bool is_renamed = qualifier != (*flow_)[relation].name + ".";
    Words own;
    for (const Range term : sql_conjuncts(tokens_, where)) {
      Words words = words_of(tokens_, term);
      const auto next = words.lower_bound(qualifier);
      if (is_renamed && next != words.end() && next->starts_with(qualifier)) own.merge(words);
    }
    return own.empty() ? words_of(tokens_, where) : own;
  }

  /// Notes how the last relation is joined. `all` runs from its comma or JOIN to the next one.
  void finish_item(Range all, int join) {
    FromItem& item = clauses().items.back();
    const Words words = words_of(tokens_, {all.begin, item.relation.begin});
    item.all = all;
    item.join = join;
    item.join_kind = words.contains("semi")                              ? JoinKind::kSemi
                     : words.contains("anti")                            ? JoinKind::kAnti
                     : words.contains("left")                            ? JoinKind::kLeft
                     : words.contains("right") || words.contains("full") ? JoinKind::kOuter
                     : words.contains("join")                            ? JoinKind::kInner
                                                                         : JoinKind::kComma;
    const int after = item.relation.end;
    item.is_using = after < all.end && tokens_[after].is("using");
    if (item.is_using) item.on = tokens_.inside(after + 1);
    if (after < all.end && tokens_[after].is("on")) item.on = {after + 1, all.end};
    if (words.contains("natural") || (after < all.end && item.on.size() == 0) ||
        tokens_.has(item.on, {"pivot", "unpivot"})) {
      clauses().is_plain = false;
    }
  }

  int read_from(Range range, Range where) {
    int at = range.begin;
    int rows = read_relation(at, range.end);
    at = next_join(at, range.end);
    finish_item({range.begin, at}, -1);
    while (at < range.end) {
      const int start = at;
      if (tokens_[at].is("lateral")) {
        clauses().is_plain = false;
        do {
          at = next_join(at + 1, range.end);
        } while (at < range.end && tokens_[at].is(","));
        ++flow_->blocks[block_].relations;
        rows = flow_->add(node_of(Step::kGenerate, {start, at}, {rows}));
        continue;
      }
      at = tokens_.find({at, range.end}, {",", "join"}) + 1;
      if (at >= range.end) break;
      const int relation = at;
      const int right = read_relation(at, range.end);
      const int condition = at;
      at = next_join(at, range.end);
      Node join = node_of(Step::kJoin, {tokens_[start].is(",") ? relation : start, at},
                          {rows, right}, false);
      join.words = at > condition ? words_of(tokens_, {condition, at}) : words_for(right, where);
      for (const int open : subqueries_in({condition, at})) {
        join.subqueries.push_back(read_subquery(open));
      }
      rows = flow_->add(std::move(join));
      finish_item({start, at}, rows);
    }
    return rows;
  }

  int read_relation(int& at, int end) {
    const int start = at;
    Node relation = node_of(Step::kRead, {at, at + 1}, {}, false);
    if (tokens_[at].is("(") && starts_query(at)) {
      relation.step = Step::kUse;
      relation.inputs = {read_query(tokens_.inside(at))};
      at = tokens_.next(at);
    } else if (tokens_[at].is_any({"(", "values"}) || tokens_[at + 1].is("(")) {
      relation.step = Step::kUnknown;
      clauses().is_plain = false;
      for (const int open : subqueries_in({at, next_join(at + 1, end)})) {
        relation.inputs.push_back(read_query(tokens_.inside(open)));
      }
      at = tokens_.next(tokens_[at].is("(") ? at : at + 1);
    } else {
      read_name(at, end, relation);
      // Only a name that is spelled out can be used in a hint.
      if (tokens_[at - 1].is_word() && !relation.by_path && !relation.name.empty()) {
        relation.alias = relation.name == tokens_[at - 1].text ? spelling(at - 1) : "";
      }
      const auto common = common_tables_.find(relation.name);
      if (common != common_tables_.end() && at == start + 1 && tokens_[start].is_word()) {
        relation.step = Step::kUse;
        relation.inputs = {common->second};
      }
    }
    const Range source = {start, std::min(at, end)};
    if (tokens_[at].is("as")) ++at;
    if (at < end && tokens_[at].is_word() && !starts_join(at) &&
        !tokens_[at].is_any({"on", "using", "tablesample", "version", "timestamp", "pivot"})) {
      relation.alias = spelling(at++);
      if (at < end && tokens_[at].is("(")) {
        relation.outputs = words_of(tokens_, tokens_.inside(at));
        at = tokens_.next(at);
      }
    }
    relation.span = span_of({start, std::min(at, end)});
    ++flow_->blocks[block_].relations;
    const int id = flow_->add(std::move(relation));
    clauses().items.push_back(
        {.node = id, .source = source, .relation = {start, std::min(at, end)}});
    return id;
  }

  std::string spelling(int at) const { return std::string(flow_->text(span_of({at, at + 1}))); }

  Flow* flow_;
  std::shared_ptr<const Tokens> shared_tokens_;
  const Tokens& tokens_;
  EmbeddedSql host_;
  std::map<std::string, int> common_tables_;
  int block_ = -1;
  int outer_ = -1;  ///< The block that holds the subquery which is being read.
  int depth_ = 0;
};

/// The file with all but its `%sql` cells blanked out, so that offsets stay; empty if it has none.
std::string sql_cells_of(const File& file) {
  const std::string_view mark = file.type == FileType::kPython ? "# MAGIC" : "// MAGIC";
  if (!contains(file.text, std::string(mark) + " %sql")) return "";
  std::string cells;
  bool in_cell = false;
  for (int number = 1; number <= std::ssize(file.line_starts); ++number) {
    const std::string_view line = file.line(number);
    const bool opens = line.starts_with(mark) && line.substr(mark.size()).starts_with(" %sql");
    in_cell = opens || (in_cell && line.starts_with(mark));
    const std::size_t blank = !in_cell ? line.size() : mark.size() + (opens ? 5 : 0);
    cells += std::string(blank, opens ? ';' : ' ').append(line.substr(blank));
  }
  return cells;
}

}  // namespace

void read_sql_file(Flow& flow, int file) {
  const File& source = flow.files->all[file];
  const Span whole = {file, 0, source.text.size()};
  if (source.type == FileType::kSql) {
    SqlReader(flow, source.text, {whole}).read(true, lowercase(model_name(source)));
  } else if (const std::string cells = sql_cells_of(source); !cells.empty()) {
    SqlReader(flow, cells, {whole, "#"}).read(true);
  }
}

std::optional<int> read_embedded_sql(Flow& flow, const EmbeddedSql& sql) {
  std::string text = flow.file(sql.text).text.substr(0, sql.text.end);
  // The margins that Scala's stripMargin takes away.
  bool in_margin = false;
  for (std::size_t at = sql.text.begin; at < text.size(); ++at) {
    if (in_margin && text[at] == '|' && text[at + 1] != '|') text[at] = ' ';
    in_margin = text[at] == '\n' || (in_margin && (text[at] == ' ' || text[at] == '\t'));
  }
  return SqlReader(flow, text, sql).read(sql.stack.empty());
}

}  // namespace afterglow::source
