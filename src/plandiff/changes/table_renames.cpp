#include "afterglow/plandiff/table_renames.h"

#include <algorithm>

#include "afterglow/base/pairing.h"

namespace afterglow::plandiff {
namespace {

struct TableColumns {
  Names tables;
  std::vector<Names> columns;

  explicit TableColumns(const Shape& shape) : tables(tables_of(shape)), columns(tables.size()) {
    for (const Step& step : shape) {
      const auto* scan = step.as<ScanStep>();
      if (scan == nullptr) continue;
      Names& known = columns[std::ranges::lower_bound(tables, scan->table) - tables.begin()];
      known = unite(known, unite(scan->columns, scan->partition_columns));
    }
  }

  /// The first table that has all these columns.
  std::optional<std::size_t> holder_of(const Names& wanted) const {
    constexpr std::size_t kMostCompared = 64;
    for (std::size_t table = 0; table < std::min(tables.size(), kMostCompared); ++table) {
      if (std::ranges::includes(columns[table], wanted)) return table;
    }
    return std::nullopt;
  }
};

bool is_unnamed(const std::string& table) { return table.starts_with(kUnnamedTable); }

}  // namespace

CommonTableNames common_table_names(const Shape& before, const Shape& after) {
  const TableColumns old_tables(before);
  const TableColumns new_tables(after);
  Pairing pairing(positions(old_tables.tables.size()), positions(new_tables.tables.size()));
  pairing.by([&](Version version, std::size_t table) {
    const std::string& name = (version == Version::kBefore ? old_tables : new_tables).tables[table];
    return is_unnamed(name) ? "" : name;
  });
  // One table that replaces several is their stored result, and not one of them under a new name.
  const bool stores_a_join = pairing.only_before().size() > 1 && pairing.only_after().size() == 1 &&
                             !is_unnamed(new_tables.tables[pairing.only_after().front()]);
  pairing.by(any_key, [&](Pairing::Pair pair) -> std::optional<double> {
    const Names& old_columns = old_tables.columns[pair.before];
    const Names& new_columns = new_tables.columns[pair.after];
    const std::size_t shared = intersect(old_columns, new_columns).size();
    if (2 * shared < std::min(old_columns.size(), new_columns.size())) return std::nullopt;
    if (stores_a_join && shared < new_columns.size()) return std::nullopt;
    return likeness(old_columns, new_columns);
  });
  CommonTableNames names;
  for (const Pairing::Pair& pair : pairing.pairs()) {
    names.before.names[old_tables.tables[pair.before]] = new_tables.tables[pair.after];
  }
  // Two reads of one table pass for two tables if their paths are cut and their columns differ.
  // The other version may show that one table has the columns of both.
  for (const std::size_t table : pairing.only_before()) {
    if (!is_unnamed(old_tables.tables[table])) continue;
    if (const auto holder = new_tables.holder_of(old_tables.columns[table])) {
      names.before.names[old_tables.tables[table]] = new_tables.tables[*holder];
    }
  }
  for (const std::size_t table : pairing.only_after()) {
    // One column is as likely to be the key of a join with a new table.
    if (!is_unnamed(new_tables.tables[table]) || new_tables.columns[table].size() < 2) continue;
    const std::optional<std::size_t> holder = old_tables.holder_of(new_tables.columns[table]);
    if (holder && names.before.names.contains(old_tables.tables[*holder])) {
      names.after.names[new_tables.tables[table]] = names.before.names[old_tables.tables[*holder]];
    }
  }
  return names;
}

bool share_a_table(const Shape& before, const Shape& after) {
  return tables_of(before).empty() || tables_of(after).empty() ||
         !common_table_names(before, after).before.names.empty();
}

const std::string& TableRenames::table(const std::string& name) const {
  const auto renamed = names.find(name);
  return renamed == names.end() ? name : renamed->second;
}

Names TableRenames::tables(const Names& old_names) const {
  Names renamed;
  for (const std::string& name : old_names) renamed.push_back(table(name));
  return as_set(std::move(renamed));
}

Names TableRenames::keys(const Names& old_keys) const {
  Names renamed;
  for (const std::string& key : old_keys) {
    const std::size_t dot = std::min(key.rfind('.'), key.size());
    renamed.push_back(table(key.substr(0, dot)) + key.substr(dot));
  }
  return as_set(std::move(renamed));
}

}  // namespace afterglow::plandiff
