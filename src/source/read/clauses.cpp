#include "read/clauses.h"

#include "afterglow/base/words.h"

namespace afterglow::source {

bool is_keyword(const Token& token) {
  static const words::WordSet kKeywords(
      "all and any as asc between both by case cube current current_date current_timestamp date "
      "day days desc distinct div else end escape except exists false filter first following for "
      "from group grouping having hour hours ignore ilike in interval is last leading like limit "
      "minute minutes month months not null nulls offset or order over partition preceding qualify "
      "quarter range regexp respect rlike rollup row rows second seconds sets sort then timestamp "
      "trailing true unbounded week weeks when where window with within year years");
  return token.is_word() && token.content == 0 && kKeywords.has(token.text);
}

bool is_aggregate_function(const Token& token) {
  static const words::WordSet kFunctions(
      "any_value approx_count_distinct approx_percentile approx_top_k array_agg avg bit_and bit_or "
      "bit_xor bitmap_construct_agg bitmap_or_agg bool_and bool_or collect_list collect_set corr "
      "count count_if count_min_sketch covar_pop covar_samp every first first_value "
      "histogram_numeric hll_sketch_agg hll_union_agg kurtosis last last_value listagg max max_by "
      "mean median min min_by mode percentile percentile_approx percentile_cont percentile_disc "
      "regr_avgx regr_avgy regr_count regr_intercept regr_r2 regr_slope regr_sxx regr_sxy regr_syy "
      "skewness some std stddev stddev_pop stddev_samp string_agg sum try_avg try_sum var_pop "
      "var_samp variance");
  return token.is_word() && kFunctions.has(token.text);
}

bool is_basic_aggregate(std::string_view function) {
  return words::is_one_of(function, {"sum", "count", "min", "max", "avg"});
}

Output read_output(const Tokens& tokens, Range item) {
  const Token& last = tokens[item.end - 1];
  const Token& before = tokens[item.end - 2];
  Output output{item, item};
  const int star = tokens.find(item, {"except"}) - 1;
  output.is_star = tokens[star].is("*") && (star == item.begin || tokens[star - 1].is("."));
  if (!last.is_word() || output.is_star) return output;
  if (item.size() == 1 || (item.size() == 3 && before.is("."))) {
    output.name = last.text;
    return output;
  }
  const bool ends_value = before.kind == TokenKind::kSymbol
                              ? before.is_any({")", "]"})
                              : !before.is_any({"and", "or", "not", "like", "rlike", "from", "div",
                                                "over", "is", "escape", "interval"});
  const bool is_unit = tokens[item.end - 3].is("interval");
  if (before.is("as") ||
      (ends_value && !is_unit && !last.is_any({"end", "null", "true", "false", "nulls"}))) {
    output.value.end -= before.is("as") ? 2 : 1;
    output.name = last.text;
  }
  return output;
}

}  // namespace afterglow::source
