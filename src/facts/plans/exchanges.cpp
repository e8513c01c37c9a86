#include "afterglow/plan/expression.h"
#include "afterglow/plan/views.h"
#include "plans/sites.h"

namespace afterglow::facts {
namespace {

struct ExchangeRow : Site, plan::Exchange {};

std::vector<ExchangeRow> exchange_rows(const Facts& facts) {
  std::vector<ExchangeRow> rows;
  for (const Query& query : facts.get<Queries>().all) {
    for (const model::Operator& op : query.plan().operators) {
      if (query.kind(op) != plan::Kind::kShuffle && query.kind(op) != plan::Kind::kBroadcast)
        continue;
      rows.push_back({site_of(facts, query, op), *query.exchange(op)});
    }
  }
  return rows;
}

std::optional<std::int64_t> partitions_as_read(const ExchangeRow& exchange) {
  const model::Operator* reader = exchange.query->consumer(*exchange.op);
  const bool adaptive =
      reader != nullptr && exchange.query->kind(*reader) == plan::Kind::kShuffleRead;
  return adaptive ? reader->metric("number of partitions") : exchange.partitions;
}

}  // namespace

Table exchanges_table() {
  using R = ExchangeRow;
  return site_table<exchange_rows>("exchanges",
                                   "Each shuffle and broadcast, with the stage that wrote it.")
      .column("kind", "`shuffle` or `broadcast`.",
              [](const R& r) { return to_string(r.query->kind(*r.op)); })
      .column<&R::partitioning>(
          "partitioning", "`hash`, `range`, `round_robin`, `single`, `broadcast` or `unknown`.")
      .column("keys", "The expressions that the rows are partitioned by.",
              [](const R& r) { return plan::display(r.keys); })
      .column<&R::partitions>("partitions", "The planned number of partitions.")
      .column<partitions_as_read>(
          "read_partitions",
          "The number of partitions after adaptive execution coalesced or split them.")
      .column<&R::origin>(
          "origin",
          "Spark's reason for the shuffle, logged from Spark 3.1: `ENSURE_REQUIREMENTS`...")
      .column<&R::requested>("requested", "1 if a repartition or a hint asked for it.")
      .column("reuses", "How many other operators read it too.",
              [](const R& r) { return r.query->reuses(*r.op); })
      .column("source", "The tables that feed it.",
              [](const R& r) { return sources_label(*r.query, *r.op); })
      .column("row_count", "The rows that it moved.",
              [](const R& r) { return r.query->rows(*r.op); })
      .column("data_bytes",
              "The size of the rows in memory; for a broadcast, the size of the built table.",
              [](const R& r) { return r.op->metric("data size"); })
      .column("shuffle_bytes", "The compressed size of the rows.",
              [](const R& r) { return r.op->metric("shuffle bytes written"); })
      .column("collect_ms", "The time that a broadcast took to compute and collect.",
              [](const R& r) { return timer_ms(*r.op, {"time to collect"}); })
      .column("build_ms", "The time that the driver took to build the broadcast's table.",
              [](const R& r) { return timer_ms(*r.op, {"time to build"}); })
      .column("broadcast_ms", "The time that the driver took to serialize that table.",
              [](const R& r) { return timer_ms(*r.op, {"time to broadcast"}); });
}

}  // namespace afterglow::facts
