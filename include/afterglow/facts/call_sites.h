#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "afterglow/model/run.h"

namespace afterglow::facts {

/// Spark's stand-ins for a call site, when the call came from Python or from a pool thread.
bool is_anonymous_site(std::string_view site);

/// "count" of "count at etl.py:42"; "query" if the site names no method.
std::string_view action_of(std::string_view call_site);

/// The user's places in a call stack, such as "etl.py:42", innermost first.
std::vector<std::string_view> user_frames(std::string_view call_stack);

/// The user's file and line in a call site or call stack, such as "etl.py:42"; may be empty.
std::string user_code_in(std::string_view call_site, std::string_view call_stack);

/// The SQL that a query ran or that built it: what the Python package recorded after the call
/// stack, or else a description that is SQL, which Spark may have cut.
std::vector<std::string_view> statements_of(const model::Execution& execution);

/// Those statements as one text.
std::string sql_text_of(const model::Execution& execution);

/// Whether PySpark started the query, and the log does not say from which line.
bool lacks_python_line(const model::Execution& execution);

/// SQL from its first word on.
std::string_view without_leading_comments(std::string_view sql);

/// Whether a description is SQL, and no sentence that starts with the same verb.
bool is_sql_statement(std::string_view text);

/// Whether Spark ran the job to list the files of a table.
bool is_file_listing(const model::Job& job);

}  // namespace afterglow::facts
