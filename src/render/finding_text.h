#pragma once

#include <string>
#include <vector>

#include "afterglow/analysis/diagnosis.h"
#include "screen.h"

namespace afterglow::render {

/// kBrief adds to kOneLine what to do about a warning.
enum class Depth { kOneLine, kBrief, kBestFixes, kEveryFix };

void show_finding(Screen& screen, const analysis::Finding& finding, std::size_t number,
                  Depth depth);

/// Each setting as spark-submit takes it, quoted for a shell.
std::vector<std::string> conf_flags(const model::Properties& conf);

/// "saves 23.4 s (20.1-26.0 s)", or core-hours for a fix that saves only those.
std::string saving_text(const sim::Saving& saving);

inline constexpr std::string_view kSafeSentence =
    "This change gives the same rows, whatever the data.";
inline constexpr std::string_view kSketchText =
    "This code is a sketch: adapt it to your job before you use it.";
inline constexpr std::string_view kConditionLead =
    "The result stays the same only if this is true: ";

/// "PySpark", "Scala", "SQL"
std::string_view language_name(fix::Language language);
/// A fix's condition, with what its safety means; empty if there is nothing to check.
std::string what_to_check(const analysis::Fix& fix);

}  // namespace afterglow::render
