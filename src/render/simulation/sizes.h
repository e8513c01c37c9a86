#pragma once

#include <string>
#include <utility>
#include <vector>

#include "afterglow/analysis/what_if.h"
#include "json.h"
#include "screen.h"

namespace afterglow::render {

/// Three digits at least, and never an exponent.
std::string amount_text(double amount);
double to_millionths(double amount);

/// "8 executors x 16 cores", or "local[8]".
std::string size_text(const sim::Prediction& prediction, const facts::Facts& facts);

/// A table of time and cost under a label for each row; a note may follow.
class CostTable {
 public:
  explicit CostTable(const sim::Prices& prices);

  void add(std::string label, const sim::Prediction& prediction, const sim::Cost& cost,
           std::string note = {});
  void show(Screen& screen) const;

 private:
  std::vector<std::vector<std::string>> rows_;
  /// The wall time and the time in jobs of each row, which are shown in one unit.
  std::vector<std::pair<double, double>> times_ms_;
};

void show_sizes(Screen& screen, const std::vector<sim::SizePoint>& points,
                const facts::Facts& facts, const sim::Prices& prices = {});
/// The assumptions and caveats at the foot of a screen.
void show_notes(Screen& screen, const std::vector<std::string>& basis,
                const std::vector<std::string>& caveats);

Json cost_json(const sim::Cost& cost, const sim::Prices& prices);
Json conf_json(const model::Properties& conf);
/// A document that starts with the input and the figures that `simulate` and `tune` share.
Json prediction_document(const analysis::Costed& prediction, const facts::Facts& facts,
                         const sim::Prices& prices);
Json sizes_json(const std::vector<sim::SizePoint>& points, const facts::Facts& facts,
                const sim::Prices& prices = {});

}  // namespace afterglow::render
