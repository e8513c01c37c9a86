#include "comparison.h"

#include <algorithm>

#include "afterglow/base/name_set.h"

namespace afterglow::plandiff {
Tree::Tree(const Shape& shape, TableRenames renames)
    : shape_(&shape),
      renames_(std::move(renames)),
      sorted_(positions(shape.size())),
      parents_(shape.size()),
      children_(shape.size()) {
  std::vector<std::size_t> open;
  for (std::size_t step = 0; step < shape.size(); ++step) {
    lines_.push_back(describe(shape[step]));
    while (!open.empty() && shape[open.back()].depth >= shape[step].depth) open.pop_back();
    if (!open.empty()) {
      parents_[step] = open.back();
      children_[open.back()].push_back(step);
    }
    open.push_back(step);
  }
  std::ranges::stable_sort(sorted_,
                           [&](std::size_t a, std::size_t b) { return lines_[a] < lines_[b]; });
}

std::vector<std::string> Tree::excerpt(std::size_t step) const {
  std::vector<std::string> lines = {line(step)};
  for (const std::size_t child : children(step)) {
    if ((*this)[child].as<ShuffleStep>() != nullptr) lines.push_back("  " + line(child));
  }
  return lines;
}

Names Tree::inputs(std::size_t step) const {
  Names names;
  const Shape& shape = *shape_;
  for (std::size_t i = step; i == step || (i < shape.size() && shape[i].depth > shape[step].depth);
       ++i) {
    if (const auto* scan = shape[i].as<ScanStep>()) names.push_back(scan->table);
    if (const auto* reuse = shape[i].as<ReuseStep>()) {
      names.insert(names.end(), reuse->tables.begin(), reuse->tables.end());
    }
  }
  return tables(names);
}

void Tree::explain_shuffles_around(std::size_t step) {
  for (std::optional<std::size_t> at = step; at && climbed_.insert(*at).second; at = parent(*at)) {
    for (const std::size_t child : children(*at)) {
      const auto* shuffle = (*this)[child].as<ShuffleStep>();
      if (shuffle != nullptr && !shuffle->requested && shuffle->partitioning != "range") {
        explained_.insert(child);
      }
    }
  }
}

void Tree::explain_shuffle_below(std::size_t step) {
  while (children(step).size() == 1) {
    step = children(step).front();
    if ((*this)[step].as<ShuffleStep>() == nullptr) continue;
    explained_.insert(step);
    return;
  }
}

std::string of_tables(const Names& tables) { return tables.empty() ? "" : " of " + spoken(tables); }

std::vector<Change> compare_shapes(const Shape& before, const Shape& after,
                                   const SharedCaches& caches) {
  if (before == after) return {};
  CommonTableNames names = common_table_names(before, after);
  Comparison comparison = {Tree(before, std::move(names.before)),
                           Tree(after, std::move(names.after))};
  comparison.growth = result_growth(comparison.before, comparison.after);
  comparison.caches = &caches;
  for (const auto compare : {compare_joins, compare_udfs, compare_windows, compare_writes,
                             compare_scans, compare_shuffles}) {
    compare(comparison);
  }
  std::ranges::stable_sort(comparison.changes, [](const Change& left, const Change& right) {
    if (left.kind == right.kind) return left.message < right.message;
    return left.kind < right.kind;
  });
  return std::move(comparison.changes);
}

}  // namespace afterglow::plandiff
