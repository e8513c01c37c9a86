// The DataFrame API, which PySpark and Scala spell alike.

#include <algorithm>
#include <array>

#include "afterglow/base/text.h"
#include "read/values.h"

namespace afterglow::source {
namespace {

using ValueKind = Value::Kind;

bool is_listed(std::string_view list, const std::string& method) {
  return contains(list, " " + method + " ");
}

constexpr std::array<std::pair<Step, std::string_view>, 14> kDataFrameMethods = {{
    {Step::kFilter, " filter where "},
    {Step::kProject,
     " select selectExpr withColumn withColumns withColumnRenamed withColumnsRenamed drop toDF "
     "fillna fill dropna replace sortWithinPartitions withWatermark observe "},
    {Step::kJoin, " join crossJoin joinWith intersect intersectAll except exceptAll subtract "},
    {Step::kAggregate,
     " agg distinct dropDuplicates drop_duplicates dropDuplicatesWithinWatermark "},
    {Step::kUnion, " union unionAll unionByName "},
    {Step::kSort, " orderBy sort "},
    {Step::kLimit, " limit "},
    {Step::kRepartition, " repartition repartitionByRange "},
    {Step::kCoalesce, " coalesce "},
    {Step::kCache, " cache persist "},
    {Step::kHint, " hint "},
    {Step::kUse, " alias as na "},
    {Step::kAction,
     " count collect collectAsList show take head first tail toPandas toArrow toLocalIterator "
     "foreach foreachPartition isEmpty display "},
    {Step::kEscape, " rdd javaRDD writeStream stat "},
}};

std::optional<Step> step_of_method(const std::string& method) {
  for (const auto& [step, methods] : kDataFrameMethods) {
    if (is_listed(methods, method)) return step;
  }
  return std::nullopt;
}

Node node_of_call(Step step, const MethodCall& call, std::vector<int> inputs) {
  return {.step = step,
          .span = call.span,
          .inputs = std::move(inputs),
          .verb = call.method,
          .words = call.words,
          .stack = step == Step::kAction ? call.stack : std::vector<Span>(),
          .scope = call.scope};
}

Value frame_of(Flow& flow, Node node) { return {ValueKind::kFrame, flow.add(std::move(node))}; }

std::string text_argument(const MethodCall& call, std::size_t index) {
  return index < call.arguments.size() ? call.arguments[index].value.text_or_unknown() : "";
}

/// The argument that has one of these keywords, or else the one in this place.
std::string text_argument(const MethodCall& call, std::string_view keywords, std::size_t index) {
  for (const Argument& argument : call.arguments) {
    if (is_listed(keywords, argument.keyword)) return argument.value.text_or_unknown();
  }
  const bool is_placed = index < call.arguments.size() && call.arguments[index].keyword.empty();
  return is_placed ? text_argument(call, index) : "";
}

void read_condition(const Flow& flow, const MethodCall& call, Node& filter) {
  if (call.arguments.size() != 1) return;
  const Value& value = call.arguments.front().value;
  if (value.kind == ValueKind::kText && value.literal) {
    const std::string_view text = flow.file(*value.literal).text;
    const Tokens sql(text.substr(0, value.literal->end), FileType::kSql, value.literal->begin);
    // In SQL text a bare word is a column, whatever variables there are.
    const Constants in_templates = [&](std::string_view name) {
      const std::string_view own = flow.text(*value.literal);
      const std::string spelled(name);
      return contains(own, "{" + spelled + "}") || contains(own, "$" + spelled)
                 ? call.constants(name)
                 : std::nullopt;
    };
    for (const Range term : sql_conjuncts(sql, sql.all())) {
      filter.predicates.push_back(read_predicate(sql, term, value.literal->file, in_templates));
    }
    filter.condition = value.text;
    return;
  }
  for (const Range term : sql_conjuncts(*call.tokens, call.arguments.front().range)) {
    filter.predicates.push_back(read_predicate(*call.tokens, term, call.span.file, call.constants));
  }
}

void read_new_columns(const MethodCall& call, Node& project) {
  const bool renames = call.method == "withColumnRenamed";
  project.keeps_columns = call.method == "withColumn" || renames;
  if (project.keeps_columns && call.arguments.size() == 2) {
    project.definitions.emplace_back(lowercase(text_argument(call, renames ? 1 : 0)),
                                     call.arguments[renames ? 0 : 1].value.words);
    return;
  }
  for (const Argument& argument : call.arguments) {
    const Tokens& tokens = *call.tokens;
    const int end = argument.range.end;
    if (tokens[end - 4].is_any({"alias", "as"})) {
      project.definitions.emplace_back(lowercase(tokens[end - 2].text), argument.value.words);
    } else if (const std::size_t as = lowercase(argument.value.text).rfind(" as ");
               as != std::string::npos) {
      project.definitions.emplace_back(lowercase(trim(argument.value.text.substr(as + 4))),
                                       argument.value.words);
    }
  }
}

Value call_frame(Flow& flow, int rows, const MethodCall& call) {
  const std::string& method = call.method;
  if (is_listed(" groupBy groupby rollup cube ", method)) {
    return {ValueKind::kGrouped, flow.add(node_of_call(Step::kAggregate, call, {rows}))};
  }
  if (method == "write" || method == "writeTo") {
    return {ValueKind::kWriter, rows, text_argument(call, 0)};
  }
  if (method.starts_with("create") && method.ends_with("TempView")) {
    View view{table_key(text_argument(call, 0)), rows, call.span};
    if (call.arguments.size() == 1 && !call.stack.empty()) {
      const Range name = call.arguments.front().range;
      const std::string pattern = lowercase(text_argument(call, 0));
      if (pattern.ends_with(kUnknownPart)) {
        view.name_start = pattern.substr(0, pattern.find(kUnknownPart));
      }
      view.call = call.stack.back();
      view.name_code = flow.text(
          {call.span.file, (*call.tokens)[name.begin].begin, (*call.tokens)[name.end - 1].end});
    }
    flow.views.push_back(std::move(view));
    return {};
  }
  const std::optional<Step> step = step_of_method(method);
  if (method == "writeStream") {
    Node action = node_of_call(Step::kAction, call, {rows});
    action.is_stream = true;
    flow.add(std::move(action));
  }
  // A column, or a look at the DataFrame that runs nothing.
  if ((!step && !call.has_brackets) ||
      (!call.has_brackets && flow.file(call.span).type == FileType::kPython &&
       step != Step::kEscape && method != "na") ||
      is_listed(" col printSchema explain unpersist ", method)) {
    return {};
  }
  Node node = node_of_call(step.value_or(Step::kUnknown), call, {rows});
  for (const Argument& argument : call.arguments) {
    if (argument.value.is_frame()) node.inputs.push_back(argument.value.node);
  }
  if ((step == Step::kJoin || step == Step::kUnion) && node.inputs.size() == 1) {
    node.inputs.push_back(flow.add(node_of_call(Step::kUnknown, call, {})));
  }
  if (step == Step::kHint && call.words.contains("rebalance")) node.step = Step::kRepartition;
  if (step == Step::kFilter) read_condition(flow, call, node);
  if (step == Step::kProject) {
    read_new_columns(call, node);
    if (call.words.contains("over")) node.step = Step::kWindow;
    if (generates_rows(call.words)) node.step = Step::kGenerate;
  }
  const Value made = frame_of(flow, std::move(node));
  if (!step) flow.add(node_of_call(Step::kEscape, call, {made.node}));
  return step == Step::kAction || step == Step::kEscape ? Value() : made;
}

/// The aggregate is shown at its groupBy, but only its end can take another call.
Value call_grouped(Flow& flow, const Value& grouped, const MethodCall& call) {
  flow.nodes[grouped.node].words.insert(call.words.begin(), call.words.end());
  if (call.method == "pivot") return grouped;
  Node columns = node_of_call(Step::kProject, call, {grouped.node});
  read_new_columns(call, columns);
  return frame_of(flow, std::move(columns));
}

/// A reader or a writer takes options until a call names its table or path.
Value call_reader_or_writer(Flow& flow, Value io, const MethodCall& call) {
  const bool by_path = is_listed(" parquet json csv orc text textFile load save ", call.method);
  const bool by_name = is_listed(
      " table saveAsTable insertInto jdbc append create replace createOrReplace overwrite "
      "overwritePartitions ",
      call.method);
  if (call.method == "option" && is_listed(" path dbtable ", text_argument(call, 0))) {
    io.text = text_argument(call, 1);
  }
  if (const std::string given = text_argument(call, " path dbtable ", call.arguments.size());
      call.method == "options" && !given.empty()) {
    io.text = given;
  }
  if (!by_path && !by_name) return io;
  const bool reads = io.kind == ValueKind::kReader;
  Node node =
      reads ? node_of_call(Step::kRead, call, {}) : node_of_call(Step::kAction, call, {io.node});
  const std::string target = io.text.empty() ? text_argument(call, " path table name tableName ",
                                                             call.method == "jdbc" ? 1 : 0)
                                             : io.text;
  node.is_stream = io.is_stream;
  node.by_path = by_path;
  if (by_path) node.name = path_key(target);
  if (by_name) name_table(node, target);
  const Value made = frame_of(flow, std::move(node));
  return reads ? made : Value();
}

Value call_sql(Flow& flow, const MethodCall& call) {
  const Value& text = call.arguments.front().value;
  const std::optional<int> rows =
      text.literal ? read_embedded_sql(
                         flow, {*text.literal, text.quote, call.stack, call.constants, call.scope})
                   : std::nullopt;
  return frame_of(flow, rows ? node_of_call(Step::kUse, call, {*rows})
                             : node_of_call(Step::kUnknown, call, {}));
}

}  // namespace

std::string fill_places(std::string text, std::string_view place,
                        const std::vector<Value>& values) {
  for (std::size_t i = 0, at = text.find(place); at != std::string::npos; ++i) {
    const std::string filling = (i < values.size() ? values[i] : Value()).text_or_unknown();
    text.replace(at, place.size(), filling);
    at = text.find(place, at + filling.size());
  }
  return text;
}

std::optional<Value> call_spark(Flow& flow, const Value& receiver, const MethodCall& call) {
  if (receiver.is_frame()) return call_frame(flow, receiver.node, call);
  if (receiver.kind == ValueKind::kGrouped) return call_grouped(flow, receiver, call);
  if (receiver.kind == ValueKind::kReader || receiver.kind == ValueKind::kWriter) {
    return call_reader_or_writer(flow, receiver, call);
  }
  if (receiver.kind != ValueKind::kUnknown) return std::nullopt;
  const std::string& method = call.method;
  if (is_listed(" read readStream ", method) && !call.has_brackets) {
    return Value{.kind = ValueKind::kReader, .is_stream = method == "readStream"};
  }
  if (method == "write" && !call.has_brackets) {
    return call_frame(flow, flow.add(node_of_call(Step::kUnknown, call, {})), call);
  }
  if (call.arguments.empty()) return std::nullopt;
  const Value& first = call.arguments.front().value;
  if (method == "sql") return call_sql(flow, call);
  if (method == "table") return call_reader_or_writer(flow, {ValueKind::kReader}, call);
  if (first.is_frame() && (method == "broadcast" || method == "display")) {
    return frame_of(
        flow, node_of_call(method == "display" ? Step::kAction : Step::kHint, call, {first.node}));
  }
  if (is_listed(" createDataFrame range ", method) && !receiver.words.empty()) {
    return frame_of(flow, node_of_call(Step::kProject, call, {}));
  }
  // Only a DataFrame has these, wherever it came from.
  if (is_listed(" withColumn selectExpr groupBy repartition createOrReplaceTempView ", method) ||
      (first.is_frame() && is_listed(" join crossJoin union unionByName ", method))) {
    return call_frame(flow, flow.add(node_of_call(Step::kUnknown, call, {})), call);
  }
  return std::nullopt;
}

}  // namespace afterglow::source
