// A setting is changed where the job sets it today, and added where it reaches this job alone. As
// in Spark, code wins over spark-submit, which wins over spark-defaults.conf.

#include <algorithm>
#include <array>

#include "afterglow/base/secrets.h"
#include "afterglow/base/text.h"
#include "afterglow/base/words.h"
#include "afterglow/model/settings.h"
#include "patch/edit.h"
#include "read/tokens.h"

namespace afterglow::source {
namespace {

constexpr std::array<std::pair<std::string_view, std::string_view>, 5> kSubmitFlags = {{
    {"spark.driver.memory", "--driver-memory"},
    {"spark.driver.cores", "--driver-cores"},
    {"spark.executor.memory", "--executor-memory"},
    {"spark.executor.cores", "--executor-cores"},
    {"spark.executor.instances", "--num-executors"},
}};

/// Where the text has this name, outside comment lines and longer names.
std::vector<std::size_t> mentions_of(const File& file, std::string_view name) {
  const auto in_name = [](char c) { return is_word_letter(c) || c == '.' || c == '-'; };
  std::vector<std::size_t> found;
  for (std::size_t at = file.text.find(name); at != std::string::npos;
       at = file.text.find(name, at + 1)) {
    const std::string_view line = trim(file.line(file.line_at(at)));
    const bool comment = line.starts_with('#') || line.starts_with("//") ||
                         (file.type == FileType::kSql && line.starts_with("--"));
    if (!comment && (at == 0 || !in_name(file.text[at - 1])) &&
        !in_name(file.text[at + name.size()])) {
      found.push_back(at);
    }
  }
  return found;
}

/// The value after a key, in `k v`, `k=v`, `"k", "v"` and `"k": "v"`; nothing where it is only
/// read.
std::optional<Span> value_after(const File& file, int id, std::size_t key, std::size_t key_end) {
  const std::string& text = file.text;
  const std::string_view before = std::string_view(text).substr(0, key);
  if (before.ends_with("get(\"") || before.ends_with("get('")) return std::nullopt;
  const std::size_t begin = std::min(text.find_first_not_of("\"' \t=,:", key_end), text.size());
  return Span{id, begin, std::min(text.find_first_of("\"' \t\r\n,;)}\\", begin), text.size())};
}

class SettingFiles {
 public:
  explicit SettingFiles(Matcher& matcher) : flow_(&matcher.flow()) {
    constexpr std::size_t kMostQueries = 200;
    const model::Run& run = matcher.facts().run();
    for (const model::Execution& execution : run.executions) {
      if (run.index_of(execution) >= kMostQueries) break;
      const Matcher::Matches& matches = matcher.matches(execution);
      if (matches.best.size() != 1 || matches.is_doubtful) continue;
      const Node& action = (*flow_)[matches.best.front().action()];
      code_.insert(action.span.file);
      for (const Span& caller : action.stack) code_.insert(caller.file);
      for (const int runner : matches.runners.size() == 1 ? matches.runners : std::vector<int>()) {
        for (const Span& caller : (*flow_)[runner].stack) code_.insert(caller.file);
      }
    }
    flow_->add_imported(code_);
    find_builders(run.application.name);
    find_launch_files(run.application.name);
  }

  Edits set(const std::string& key, const std::string& value, const model::Settings& logged) const {
    for (const std::set<int>* files : {&code_, &scripts_, &defaults_}) {
      const std::vector<Span> present = values_of(key, *files);
      if (present.empty()) continue;
      const std::string place = flow_->place(present.front());
      if (present.size() > 1) {
        throw Refusal("{} is set in more than one place, such as {} and {}.", key, place,
                      flow_->place(present.back()));
      }
      const std::string_view old = flow_->text(present.front());
      if (lowercase(old) == lowercase(value)) return {};
      if (!logged.is_set(key) || !logged.has_value(key, old)) {
        throw Refusal(
            "The value at {} is not the one that {} has in the log. It is computed at run time, or "
            "the file has changed since the run.",
            place, key);
      }
      if (files == &code_ && key.starts_with("spark.driver.")) {
        throw Refusal(
            "Setting {} at {} has no effect, because the driver has already started. Set it in "
            "spark-submit.",
            key, place);
      }
      return {{present.front(), as_written(present.front(), value), key}};
    }
    return {add(key, value, logged.is_set(key))};
  }

 private:
  const File& file(int id) const { return flow_->files->all[id]; }

  /// Where code has a bare number or boolean, the new value needs quotes.
  std::string as_written(const Span& old, const std::string& value) const {
    const File& own = flow_->file(old);
    // What stands between the quote that ends the key, and the value.
    const std::size_t quote = own.text.find_last_not_of(" \t,:", old.begin - 1);
    const bool bare = own.is_python_or_scala() && quote + 1 < old.begin &&
                      contains("\"'", own.text.substr(quote, 1)) &&
                      !trim(flow_->text({old.file, quote + 1, old.begin})).empty();
    return bare && !parse_integer(value) ? string_literal(value) : value;
  }

  std::vector<Span> values_of(const std::string& key, const std::set<int>& files) const {
    std::vector<std::string_view> names = {key};
    for (const auto& [setting, flag] : kSubmitFlags) {
      if (setting == key && &files == &scripts_) names.push_back(flag);
    }
    std::vector<Span> values;
    for (const int id : files) {
      for (const std::string_view name : names) {
        for (const std::size_t at : mentions_of(file(id), name)) {
          if (const auto value = value_after(file(id), id, at, at + name.size()))
            values.push_back(*value);
        }
      }
    }
    return values;
  }

  /// The builders in the job's own files, or in one that gives its name.
  void find_builders(const std::string& application) {
    for (int id = 0; id < std::ssize(flow_->files->all); ++id) {
      if (!file(id).is_python_or_scala() || !contains(file(id).text, "getOrCreate")) {
        continue;
      }
      const Tokens tokens(file(id).text, file(id).type);
      const Token* name = nullptr;
      bool builds = false;
      for (int at = 0; at < tokens.all().end; ++at) {
        builds = builds || tokens[at].is("builder");
        if (tokens[at].is("appName") && tokens[at + 2].kind == TokenKind::kString &&
            !tokens[at + 2].interpolated && tokens[at + 3].is(")")) {
          name = &tokens[at + 2];
        }
        if (!tokens[at].is("getOrCreate") || !tokens[at - 1].is(".") ||
            !std::exchange(builds, false))
          continue;
        if (code_.contains(id) || (name != nullptr && name->text == application)) {
          builders_.push_back({id, tokens[at - 1].begin, tokens[at].end});
          code_.insert(id);
        }
      }
    }
  }

  void find_launch_files(const std::string& application) {
    std::vector<std::string> names = {application};
    for (const int id : code_) {
      names.push_back(file(id).path.filename());
      if (file(id).type == FileType::kScala) names.push_back(file(id).path.stem());
    }
    for (int id = 0; id < std::ssize(flow_->files->all); ++id) {
      const auto is_named = [&](const std::string& name) {
        return !name.empty() && contains(file(id).text, name);
      };
      if (file(id).type == FileType::kShell && !submits_in(id).empty() &&
          std::ranges::any_of(names, is_named)) {
        scripts_.insert(id);
      }
    }
    std::set<int> by_default;
    for (int id = 0; id < std::ssize(flow_->files->all); ++id) {
      if (file(id).type != FileType::kProperties) continue;
      const std::string name = file(id).path.filename();
      if (name == "spark-defaults.conf") by_default.insert(id);
      for (const int script : scripts_) {
        if (contains(file(script).text, "--properties-file") && contains(file(script).text, name))
          defaults_.insert(id);
      }
    }
    if (defaults_.empty()) defaults_ = by_default;
  }

  std::vector<Span> submits_in(int id) const {
    std::vector<Span> commands;
    for (const std::string_view command : {"spark-submit", "spark-sql"}) {
      for (const std::size_t at : mentions_of(file(id), command)) {
        const std::size_t end = at + command.size();
        commands.push_back({id, at, file(id).text[end] == '"' ? end + 1 : end});
      }
    }
    return commands;
  }

  /// Not so in `SUBMIT=$SPARK_HOME/bin/spark-submit`, where a flag would break the script.
  bool has_arguments(const Span& command) const {
    const std::string& text = flow_->file(command).text;
    const std::size_t next = text.find_first_not_of(" \t", command.end);
    return next != std::string::npos && next > command.end &&
           !contains("\r\n#;&|>", text.substr(next, 1));
  }

  Edit add_to_builder(const std::string& key, const std::string& value) const {
    const Span& last = builders_.front();
    const std::string call =
        fmt::format(".config({}, {})", string_literal(key), string_literal(value));
    return {{last.file, last.begin, last.begin}, call + break_before(*flow_, last), key};
  }

  Edit add_to_command(const Span& command, const std::string& key, const std::string& value) const {
    const File& own = flow_->file(command);
    const int line = own.line_at(command.begin);
    const std::string flag = fmt::format("--conf {}={}", key, value);
    const std::string_view next = own.line(line + 1);
    if (!trim(own.line(line)).ends_with(std::string(flow_->text(command)) + " \\") ||
        trim(next).empty()) {
      return {{command.file, command.end, command.end}, " " + flag, key};
    }
    return {{command.file, own.line_starts[line], own.line_starts[line]},
            fmt::format("{}{} \\{}", next.substr(0, next.find_first_not_of(" \t")), flag,
                        own.line_ending()),
            key};
  }

  /// A value that the log has, and no file, comes from a launcher that only code overrides.
  Edit add(const std::string& key, const std::string& value, bool set_elsewhere) const {
    std::vector<Span> commands =
        scripts_.size() == 1 ? submits_in(*scripts_.begin()) : std::vector<Span>();
    if (commands.size() == 1 && !has_arguments(commands.front())) commands.clear();
    const bool in_builder = builders_.size() == 1 && !key.starts_with("spark.driver.");
    if (in_builder && key.starts_with("spark.sql.")) return add_to_builder(key, value);
    if (commands.size() == 1) return add_to_command(commands.front(), key, value);
    if (in_builder && (set_elsewhere || defaults_.size() != 1)) return add_to_builder(key, value);
    if (defaults_.size() != 1 || set_elsewhere) {
      throw Refusal(
          "afterglow found no single place in --source to set {} for this job. Add the script that "
          "submits the job, or its spark-defaults.conf.",
          key);
    }
    const File& own = file(*defaults_.begin());
    // The last line may lack its end, so then the new one goes before it.
    const std::size_t at =
        own.text.empty() || own.text.ends_with('\n') ? own.text.size() : own.line_starts.back();
    return {
        {*defaults_.begin(), at, at}, fmt::format("{} {}{}", key, value, own.line_ending()), key};
  }

  const Flow* flow_;
  std::set<int> code_;
  std::set<int> scripts_;
  std::set<int> defaults_;
  std::vector<Span> builders_;  ///< The `.getOrCreate` of each.
};

}  // namespace

Edits edit_settings(Matcher& matcher, const model::Properties& conf,
                    const model::Execution* execution) {
  const auto is_plain = [](char c) {
    return words::is_alphanumeric(c) || contains("._+-/", {&c, 1});
  };
  const model::Run& run = matcher.facts().run();
  if (run.input.kind == model::InputKind::kPlan)
    throw Refusal(
        "A plan dump does not show the job's settings. Use the event log to patch a setting.");
  const SettingFiles files(matcher);
  Edits edits;
  for (const auto& [key, value] : conf) {
    if (value.empty() || !std::ranges::all_of(key + value, is_plain) || holds_mask(value)) {
      throw Refusal("The new value of {} is empty or contains special characters. Set it by hand.",
                    key);
    }
    std::ranges::move(files.set(key, value, model::Settings(run, execution)),
                      std::back_inserter(edits));
  }
  return edits;
}

}  // namespace afterglow::source
