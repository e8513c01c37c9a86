#include <string>

#include "afterglow/base/error.h"
#include "afterglow/base/units.h"
#include "afterglow/facts/database.h"
#include "afterglow/facts/queries.h"
#include "afterglow/model/settings.h"
#include "afterglow/plan/relation.h"
#include "sql/connection.h"
#include "tables/table_of.h"

namespace afterglow::facts {
namespace {

model::Settings settings_of(const Facts& facts, const Value& sql_id) {
  const auto* id = std::get_if<std::int64_t>(&sql_id);
  return model::Settings(facts.run(), id != nullptr ? facts.run().find_execution(*id) : nullptr);
}

Value apply_style(const Facts& /*facts*/, const Row& arguments) {
  const Style* style = find_style(as_text(arguments[1]));
  if (style == nullptr) throw Error("there is no style '{}'", as_text(arguments[1]));
  return is_null(arguments[0]) ? Value() : Value(style->apply(arguments[0]));
}

Value relation_name(const Facts& facts, const Row& arguments) {
  const auto* sql_id = std::get_if<std::int64_t>(arguments.data());
  const auto* id = std::get_if<std::int64_t>(&arguments[1]);
  const model::Execution* execution =
      sql_id != nullptr ? facts.run().find_execution(*sql_id) : nullptr;
  if (execution == nullptr || id == nullptr || *id < 0 ||
      *id >= std::ssize(execution->plan.operators)) {
    return {};
  }
  return plan::describe_relation(query_of(facts, *execution), execution->plan.operators[*id]);
}

struct BoundFunction {
  const Connection* connection;
  const SqlFunction* function;
};

void call_function(sqlite3_context* context, int count, sqlite3_value** values) {
  const auto& bound = *static_cast<const BoundFunction*>(sqlite3_user_data(context));
  try {
    Row arguments;
    for (int i = 0; i < count; ++i) arguments.push_back(from_sqlite(values[i]));
    set_result(context, bound.function->call(*bound.connection->facts, arguments));
  } catch (const std::exception& error) {
    sqlite3_result_error(context, error.what(), -1);
  }
}

}  // namespace

const std::vector<SqlFunction>& sql_functions() {
  static const std::vector<SqlFunction> functions = {
      {"setting",
       {"sql_id", "key"},
       "The value of a Spark setting in that SQL execution, or its default if it was not set. With "
       "a NULL `sql_id`, the value at launch.",
       [](const Facts& facts, const Row& in) {
         return to_value(settings_of(facts, in[0]).text(as_text(in[1])));
       }},
      {"setting_number",
       {"sql_id", "key"},
       "The value of a setting as a number: sizes in bytes, times in milliseconds.",
       [](const Facts& facts, const Row& in) {
         return to_value(settings_of(facts, in[0]).number(as_text(in[1])));
       }},
      {"setting_on",
       {"sql_id", "key"},
       "1 if the setting is `true`, else 0.",
       [](const Facts& facts, const Row& in) {
         return to_value(settings_of(facts, in[0]).flag(as_text(in[1])));
       }},
      {"relation",
       {"sql_id", "operator_id"},
       "A name for the output of an operator: `users`, `the join of sales and users`.",
       relation_name},
      {"styled",
       {"value", "style"},
       "The value, formatted in one of the styles that rule templates use.",
       apply_style},
      {"counted",
       {"count", "noun"},
       "A count with its noun in the singular or plural: `1 task`, `12,039 tasks`.",
       [](const Facts& /*facts*/, const Row& in) {
         const std::optional<double> count = as_number(in[0]);
         return count ? Value(format_count(*count, as_text(in[1]))) : Value();
       }},
  };
  return functions;
}

void create_functions(Connection& connection) {
  for (const SqlFunction& function : sql_functions()) {
    sqlite3_create_function_v2(
        connection.handle.get(), std::string(function.name).c_str(),
        static_cast<int>(function.arguments.size()), SQLITE_UTF8 | SQLITE_DETERMINISTIC,
        new BoundFunction{&connection, &function}, call_function, nullptr, nullptr,
        [](void* bound) { delete static_cast<BoundFunction*>(bound); });
  }
}

}  // namespace afterglow::facts
