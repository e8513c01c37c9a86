#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "afterglow/model/plan.h"

namespace afterglow::plan {

/// What an operator does, whichever engine runs it.
enum class Kind : std::uint8_t {
  kOther,
  kScan,       ///< Of files, a table or a database.
  kCacheScan,  ///< InMemoryTableScan; the cached plan is among its subqueries.
  kLocalData,  ///< Range, LocalTableScan, Scan ExistingRDD, OneRowRelation.
  kFilter,
  kProject,
  kJoin,
  kShuffle,
  kBroadcast,
  kShuffleRead,  ///< AQEShuffleRead.
  kSort,
  kAggregate,
  kWindow,
  kGenerate,
  kExpand,
  kUnion,
  kLimit,
  kCoalesce,
  kPython,
  kWrite,
  kSubquery,  ///< The root of a subquery.
  kReuse,     ///< ReusedExchange, ReusedSubquery: see Operator::reuses.
  kWrapper,   ///< Hands its one input on: query stages, row and column conversions.
};

enum class Engine : std::uint8_t { kSpark, kPhoton, kRapids, kComet, kGluten };

Kind kind_of(const model::Operator& op);
Engine engine_of(const model::Operator& op);
/// "scan", "cache_scan", "shuffle_read"...
std::string_view to_string(Kind kind);
/// "spark", "photon", "rapids", "comet", "gluten"
std::string_view to_string(Engine engine);

/// Whether it calls Python UDFs on each row and adds their results as columns. The other Python
/// operators take and give whole rows.
bool is_scalar_python_udf(const model::Operator& op);

/// What follows the operator's name in its text.
std::string_view arguments_of(const model::Operator& op);

/// An input of the operator, past wrappers and reuses; null if it has no such input.
const model::Operator* input_of(const model::Plan& plan, const model::Operator& op,
                                std::size_t index = 0);
/// The nearest operator above that is no wrapper; null at the root.
const model::Operator* consumer_of(const model::Plan& plan, const model::Operator& op);

/// The operators of one kind at or below `op`, left first; through reuses and into cached plans,
/// but not into subqueries, and not below a match.
std::vector<const model::Operator*> find_below(const model::Plan& plan, const model::Operator& op,
                                               Kind kind);

/// The rows that the operator gave: its own count, or that of the input that it hands on.
std::optional<std::int64_t> output_rows(const model::Plan& plan, const model::Operator& op);

}  // namespace afterglow::plan
