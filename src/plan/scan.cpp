#include "afterglow/plan/scan.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "afterglow/base/text.h"
#include "afterglow/plan/operators.h"
#include "brackets.h"
#include "location.h"
#include "parsers.h"
#include "table_formats.h"

namespace afterglow::plan {
namespace {

using ScanDetails = std::map<std::string_view, std::string_view>;

constexpr auto kDetailKeys =
    std::to_array<std::string_view>({"Batched",          "Bucketed",
                                     "DataFilters",      "DictionaryFilters",
                                     "Format",           "Location",
                                     "NativeFilters",    "OptionalDataFilters",
                                     "PartitionCount",   "PartitionFilters",
                                     "PushedAggregates", "PushedAggregation",
                                     "PushedFilers",     "PushedFilters",
                                     "PushedGroupBy",    "PushedGroupByExpressions",
                                     "PushedLimit",      "PushedTopN",
                                     "ReadSchema",       "RequiredDataFilters",
                                     "RuntimeFilters",   "SelectedBucketsCount"});

constexpr auto kFileFormats = std::to_array<std::string_view>(
    {"parquet", "orc", "csv", "json", "text", "avro", "xml", "binaryfile"});

/// What a scan gives beside the columns of its files and folders.
constexpr auto kMetadataColumns = std::to_array<std::string_view>(
    {"_metadata", "file_path", "file_name", "file_size", "file_block_start", "file_block_length",
     "file_modification_time", "row_index"});

template <class List, class Item>
bool is_listed(const List& list, const Item& item) {
  return std::find(list.begin(), list.end(), item) != list.end();
}

/// The "Key: value" parts of the text, overlaid with the fields, which are cut less. Brackets are
/// no guide, since a cut leaves them open.
ScanDetails details_of(const model::Operator& op, std::string_view text) {
  ScanDetails details;
  std::string_view key;
  std::size_t start = 0;
  const auto close = [&](std::size_t end) {
    std::string_view value = trim(text.substr(start, end - std::min(start, end)));
    if (value.ends_with(',')) value.remove_suffix(1);
    if (!key.empty()) details.emplace(key, value);
  };
  for (std::size_t at = text.find(' '); at != kNowhere; at = text.find(' ', at + 1)) {
    const std::string_view word = first_word(text.substr(at + 1));
    const std::string_view rest = text.substr(at + 1 + word.size());
    if ((rest.starts_with(':') || rest.starts_with(" [not ")) && is_listed(kDetailKeys, word)) {
      close(at);
      key = word;
      start = at + word.size() + 2;
    }
  }
  close(text.size());
  for (const auto& [name, value] : op.fields) details[name] = value;
  return details;
}

/// A scan's text is its source, its output list, then whatever the source prints.
struct ScanText {
  std::string_view source;
  std::string_view output;
  std::string_view rest;
};

ScanText split_scan_text(std::string_view text) {
  if (text.starts_with("[native_")) text = trim(after(text, "]"));
  const Brackets brackets(text);
  for (std::size_t at = brackets.find(text, "["); at != kNowhere;) {
    const std::size_t end = brackets.step(text, at);
    const std::string_view list = text.substr(at, end - at);
    if (!list.starts_with("[numPartitions=") && !list.starts_with("[limit=")) {
      return {trim(text.substr(0, at)), list, text.substr(end)};
    }
    at = brackets.find(text, "[", end);
  }
  return {text, {}, {}};
}

void read_source(const ScanText& text, Scan& scan) {
  const std::string_view source = text.source;
  const std::string first = lowercase(before(source, " "));
  const std::string_view second = trim(after(source, " "));
  if (source.starts_with("JDBCRelation(")) {
    scan.format = "jdbc";
    const std::string_view relation = after(before(source, " [numPartitions="), "(");
    scan.table = relation.substr(0, relation.rfind(')'));
    scan.jdbc_partitions = parse_integer(before(after(source, "[numPartitions="), "]"));
  } else if (contains(source, "JDBCScan")) {
    scan.format = "jdbc";
    scan.table = table_name(second);
  } else if (first == "hive") {
    scan.table_format = "hive";
    scan.table = table_name(second);
  } else if (is_listed(kFileFormats, first) || !second.empty()) {
    if (first_word(first) == first) scan.format = first;
    if (!contains(second, "/")) scan.table = table_name(second);
    if (contains(second, "/")) scan.path = table_root(before(second, ","));
  } else if (!contains(source, "@")) {
    scan.table = table_name(source);
  }
  if (contains(text.rest, "KafkaScan") || source.starts_with("KafkaRelation")) {
    scan.format = "kafka";
    scan.table.clear();
  }
}

void read_location(std::string_view location, Scan& scan) {
  scan.file_index = first_word(location);
  scan.paths = parse_integer(before(after(before(location, "["), "("), " path"));
  std::string_view list = after(location, "[");
  if (list.starts_with("not included")) list = after(list, "]");
  if (list.ends_with(']')) list.remove_suffix(1);
  const std::string_view first = before(list, ", ");
  if (const auto more = parse_integer(before(after(list, ", ... "), " entries"))) {
    scan.paths = *more + 1;
  } else if (!scan.paths && !list.empty() && !is_truncated(list)) {
    scan.paths = static_cast<std::int64_t>(split_top_level(list).size());
  }
  std::string_view root = table_root(first);
  scan.truncated.path = root.ends_with("...");
  const bool lists_files = first.size() < list.size() && contains(folder_name(root), ".");
  if (lists_files && !scan.truncated.path) root = root.substr(0, root.rfind('/'));
  if (!root.empty()) scan.path = root;
  for (const std::string_view item : split_top_level(list)) {
    if (!is_truncated(item) && !item.starts_with("... ")) scan.locations.emplace_back(item);
  }
}

void read_schema(std::string_view schema, Scan& scan) {
  scan.truncated.read_schema = is_truncated(schema);
  schema = after(schema, "struct<");
  int depth = 0;
  std::size_t start = 0;
  for (std::size_t at = 0; at < schema.size() && depth >= 0; ++at) {
    const char c = schema[at];
    if (c == '<' || c == '(') ++depth;
    if (c == '>' || c == ')') --depth;
    if (depth > 0 || (depth == 0 && c != ',')) continue;
    const std::string_view field = schema.substr(start, at - start);
    if (contains(field, ":")) {
      scan.read_schema.push_back(
          {replace_all(before(field, ":"), "`", ""), std::string(after(field, ":"))});
    }
    start = at + 1;
  }
}

void add_partition_filter(std::string filter, Scan& scan) {
  if (filter.starts_with("dynamicpruningexpression(true)")) {
    scan.dynamic_pruning_dropped = true;
  } else {
    (contains(filter, "dynamicpruning") ? scan.dynamic_filters : scan.partition_filters)
        .push_back(std::move(filter));
  }
}

void read_filters(ScanDetails& details, Scan& scan) {
  for (const std::string_view key : {"PartitionFilters", "RuntimeFilters"}) {
    for (std::string& filter : list_items(details[key])) {
      add_partition_filter(std::move(filter), scan);
    }
    scan.truncated.partition_filters |= is_truncated(details[key]);
  }
  for (const std::string_view key : {"PushedFilters", "PushedFilers"}) {
    for (const std::string& filter : list_items(details[key])) {
      scan.pushed_filters.push_back(filter.substr(filter.starts_with('*') ? 1 : 0));
    }
    scan.truncated.pushed_filters |= is_truncated(details[key]);
  }
  const std::string_view data =
      details[details.contains("DataFilters") ? "DataFilters" : "RequiredDataFilters"];
  scan.data_filters = list_items(data);
  scan.truncated.data_filters = is_truncated(data);
}

void add_partition_column(const std::string& column, Scan& scan) {
  constexpr std::size_t kMostColumns = 64;
  if (scan.partition_columns.size() < kMostColumns && !scan.is_partition_column(column)) {
    scan.partition_columns.push_back(column);
  }
}

/// A file scan always gives its partition columns, which its read schema lacks.
void find_file_partitions(const model::Operator& op, Scan& scan) {
  if (!scan.truncated.read_schema) {
    std::set<std::string> in_files;
    for (const SchemaField& field : scan.read_schema) in_files.insert(lowercase(field.name));
    for (const Attribute& column : scan.output) {
      if (!in_files.contains(lowercase(column.name)) && !is_listed(kMetadataColumns, column.name) &&
          !column.name.starts_with("_tmp_metadata") && !column.name.starts_with("__") &&
          !is_deleted_row_flag(column.name)) {
        add_partition_column(column.name, scan);
      }
    }
  }
  for (const auto* filters : {&scan.partition_filters, &scan.dynamic_filters}) {
    for (const std::string& filter : *filters) {
      for (const Attribute& column : attributes(filter)) {
        // A literal such as Brand#12 looks like a column.
        if (scan.truncated.output || is_listed(scan.output, column))
          add_partition_column(column.name, scan);
      }
    }
  }
  if (!scan.partition_columns.empty() || scan.file_index == "CatalogFileIndex" ||
      op.find_metric("number of partitions read") != nullptr) {
    scan.partitioned = true;
  } else if (!scan.truncated.read_schema && !scan.truncated.output && op.name != "BatchScan") {
    scan.partitioned = false;
  }
}

/// ", HiveTableRelation [`db`.`t`, serde, Data Cols: [..], Partition Cols: [..]], [filters]"
void read_hive(std::string_view rest, Scan& scan) {
  scan.table_format = "hive";
  const std::string_view relation = after(rest, "HiveTableRelation ");
  if (scan.table.empty()) {
    scan.table = table_name(before(relation.substr(relation.starts_with('[') ? 1 : 0), ","));
  }
  const std::string serde = lowercase(before(after(relation, ", "), ","));
  if (contains(serde, "parquet")) scan.format = "parquet";
  if (contains(serde, "orc")) scan.format = "orc";
  if (contains(serde, "lazysimple")) scan.format = "text";
  const std::vector<std::string_view> parts = split_top_level(relation);
  // Spark 2 prints the table, the serde and the two lists of columns without brackets.
  const std::size_t own = relation.starts_with('[') ? 1 : 4;
  const std::string_view columns = own == 1 ? before(after(relation, "Partition Cols: ["), "]")
                                   : parts.size() > 3 ? parts[3]
                                                      : std::string_view();
  for (const Attribute& column : attributes(columns)) add_partition_column(column.name, scan);
  // Statistics(...) and other details may stand before the list of filters.
  for (std::size_t i = own; i < parts.size(); ++i) {
    if (!parts[i].starts_with('[')) continue;
    for (std::string& filter : list_items(parts[i])) {
      add_partition_filter(std::move(filter), scan);
    }
  }
  if (!scan.partition_columns.empty() || contains(relation, "Partition Cols: []")) {
    scan.partitioned = !scan.partition_columns.empty();
  }
}

std::string display_name_of(const Scan& scan) {
  if (!scan.table.empty()) return scan.table;
  if (scan.path.empty()) return scan.format;
  return scan.truncated.path ? scan.path : std::string(data_name(scan.path));
}

}  // namespace

bool Scan::is_partition_column(std::string_view column) const {
  const std::string wanted = lowercase(column);
  return std::any_of(partition_columns.begin(), partition_columns.end(),
                     [&](const std::string& own) { return lowercase(own) == wanted; });
}

bool Scan::prunes_statically() const {
  return std::any_of(partition_filters.begin(), partition_filters.end(),
                     [](const std::string& filter) { return !filter.starts_with("isnotnull("); });
}

Scan parse_scan(const model::Operator& op) {
  Scan scan;
  ScanText text = split_scan_text(arguments_of(op));
  // A low spark.sql.debug.maxToStringFields drops the last details whole.
  const bool details_dropped =
      text.rest.ends_with(" more fields") && contains(text.rest, " Batched: ");
  if (details_dropped) text.rest = text.rest.substr(0, text.rest.rfind(", ... "));
  ScanDetails details = details_of(op, text.rest);
  read_source(text, scan);
  for (const std::string& item : list_items(text.output)) {
    const IdMark id = trailing_id(item);
    scan.output.push_back({item.substr(0, item.size() - id.length), id.id});
  }
  scan.truncated.output = text.output.empty() || is_truncated(text.output);
  if (!details["Format"].empty()) scan.format = lowercase(details["Format"]);
  read_location(details["Location"], scan);
  read_schema(details["ReadSchema"], scan);
  read_filters(details, scan);
  adapt_file_scan(scan);
  if (details_dropped) {
    scan.truncated.path |= details["Location"].empty();
    scan.truncated.partition_filters |= details["PartitionFilters"].empty();
    scan.truncated.pushed_filters |= details["PushedFilters"].empty();
    scan.truncated.read_schema |= details["ReadSchema"].empty();
  }
  const std::string_view buckets = details["SelectedBucketsCount"];
  scan.selected_buckets = parse_integer(first_word(buckets));
  scan.buckets = parse_integer(first_word(after(buckets, " out of ")));
  if (contains(text.rest, "HiveTableRelation")) {
    read_hive(text.rest, scan);
  } else if (is_iceberg_scan(text.rest)) {
    read_iceberg_scan(text.rest, scan);
  } else if (scan.format != "jdbc" && !details["ReadSchema"].empty()) {
    find_file_partitions(op, scan);
  }
  scan.name = display_name_of(scan);
  return scan;
}

}  // namespace afterglow::plan
