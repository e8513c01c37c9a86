#include "failures/error_text.h"

#include <array>
#include <vector>

#include "afterglow/base/units.h"
#include "afterglow/facts/names.h"
#include "failures/phrase_set.h"
#include "phrases.h"

namespace afterglow::facts {
namespace {

constexpr std::size_t kErrorWidth = 300;

struct Signature {
  Cause cause;
  std::vector<std::string_view> phrases;
};

/// The first that matches wins, so a cause comes before the errors that may wrap it.
const std::vector<Signature>& error_signatures() {
  using enum Cause;
  static const std::vector<Signature> signatures = {
      {kResultSize, {"is bigger than spark.driver.maxResultSize"}},
      {kKryoBuffer, {"Kryo serialization failed: Buffer overflow", "KRYO_BUFFER_OVERFLOW"}},
      {kBroadcastTimeout, {"Could not execute broadcast in"}},
      {kBroadcastLimit, {"Cannot broadcast the table", "Can not build a HashedRelation"}},
      {kDriverMemory, {"Not enough memory to build and broadcast"}},
      {kDiskFull,
       {"No space left on device", "Disk quota exceeded", "low on resource: ephemeral-storage",
        "ephemeral local storage usage exceeds"}},
      {kGpuMemory, {"GPU OutOfMemory", "RetryOOM", "RMM failure", "cudaErrorMemoryAllocation"}},
      {kExecutionMemory,
       {" bytes of memory", "Photon ran out of memory", "Not enough spark off-heap execution",
        "Additional allocation failed", "SparkOutOfMemoryError"}},
      {kLargeBlock, {"Too large frame", "Size exceeds Integer.MAX_VALUE"}},
      {kContainerMemory,
       {"killed by YARN for exceeding", "beyond physical memory limits", "'PHYSICAL' memory limit",
        "OOMKilled", "irect buffer memory", "create native thread", "create new native thread",
        "OutOfDirectMemoryError"}},
      {kHeap, {"Java heap space", "GC overhead limit exceeded", "java.lang.OutOfMemoryError"}},
      {kPythonWorker, {"Python worker exited unexpectedly", "\nMemoryError", "ArrayMemoryError"}},
      {kNodeLost,
       {"was preempted", "on a *lost* node", "was deleted by a user or the framework",
        "Executor decommission", "worker lost", "Worker shutting down", "reason: Evicted"}},
      {kFetch, {"FetchFailedException", "Missing an output location for shuffle"}},
      {kExecutorLost,
       {"ExecutorLostFailure", "Executor heartbeat timed out", "Remote RPC client disassociated"}},
      {kMissingFile, {"FILE_NOT_EXIST", "underlying files have been updated"}},
      {kData,
       {"[CAST_INVALID_INPUT]", "[REMAINDER_BY_ZERO]", "[CAST_OVERFLOW", "[DIVIDE_BY_ZERO]",
        "[ARITHMETIC_OVERFLOW]", "[NUMERIC_VALUE_OUT_OF_RANGE", "[INVALID_ARRAY_INDEX",
        "[CANNOT_PARSE_TIMESTAMP]", "[MALFORMED_RECORD_IN_PARSING",
        "Malformed records are detected", "CANNOT_READ_FILE_FOOTER", "is not a Parquet file",
        "Parquet column cannot be converted", "PARQUET_COLUMN_DATA_TYPE_MISMATCH"}},
      {kStopped,
       {"SparkContext was shut down", "SparkContext has been shutdown", "SPARK_JOB_CANCELLED",
        "cancelled part of cancelled job", "cancelled as part of cancellation"}},
  };
  return signatures;
}

/// The line around `at`, without what Spark puts before the error itself.
std::string error_line_at(std::string_view text, std::size_t at) {
  const std::size_t before = text.rfind('\n', at);
  std::string_view line = text.substr(before == std::string_view::npos ? 0 : before + 1);
  line = line.substr(0, line.find('\n'));
  if (const std::size_t retold = line.find("most recent failure: Lost task");
      retold != std::string_view::npos && line.find("): ", retold) != std::string_view::npos) {
    line.remove_prefix(line.find("): ", retold) + 3);
  }
  for (const std::string_view lead : {"Caused by: ", "Job aborted due to stage failure: "}) {
    if (line.starts_with(lead)) line.remove_prefix(lead.size());
  }
  return shorten(line, kErrorWidth);
}

/// Sets the cause and its line from the first known phrase; false if there is none.
bool match_signature(std::string_view text, ErrorText& error) {
  static const PhraseSet phrases = [] {
    std::vector<std::string_view> all;
    for (const Signature& signature : error_signatures()) {
      all.insert(all.end(), signature.phrases.begin(), signature.phrases.end());
    }
    return PhraseSet(std::move(all));
  }();
  const std::optional<PhraseSet::Match> match = phrases.find_in(text);
  if (!match) return false;
  const Signature* signature = error_signatures().data();
  for (std::size_t left = match->phrase; left >= signature->phrases.size(); ++signature) {
    left -= signature->phrases.size();
  }
  error.cause = signature->cause;
  error.line = error_line_at(text, match->at + 1);
  return true;
}

/// As rfind, which compares at every position; this leaps from one rare letter to the next.
std::size_t last_place_of(std::string_view phrase, std::string_view text) {
  std::size_t last = std::string_view::npos;
  for (std::size_t at = text.find(phrase); at != text.npos; at = text.find(phrase, at + 1))
    last = at;
  return last;
}

/// Takes the innermost frame that is the user's own, and the line that names the exception.
void read_python_traceback(std::string_view traceback, ErrorText& error) {
  const std::vector<std::string_view> lines = split(traceback, '\n');
  bool own = false;
  for (std::size_t i = 1; i < lines.size(); ++i) {
    if (!lines[i].starts_with(' ')) {
      // Py4J says only that a call into the JVM failed; the next line has the JVM's error.
      const bool wraps = i + 1 < lines.size() && lines[i + 1].starts_with(": ");
      const std::string_view line = wraps ? lines[i + 1].substr(2) : lines[i];
      if (error.cause == Cause::kUserCode) error.line = shorten(line, kErrorWidth);
      return;
    }
    const std::string_view path = text_after(lines[i], "  File \"", "\"");
    if (path.empty() || contains_any(path, {"/pyspark", "/opt/spark/", "<frozen"})) continue;
    // The user's code may be an installed package too, so a library is better than nothing.
    const bool library = contains_any(path, {"-packages/", "/lib/python"});
    if (library && !error.user_code.empty() && (own || !contains(path, "-packages/"))) continue;
    own = !library;
    error.user_code = std::string(without_folders(path)) + ":" +
                      std::string(text_after(lines[i], ", line ", ","));
    error.function = text_after(lines[i], ", in ", "\n");
    const bool quoted = i + 1 < lines.size() && lines[i + 1].starts_with("    ");
    error.source_line = quoted ? shorten(lines[i + 1], kErrorWidth) : "";
  }
}

std::string first_user_frame(std::string_view trace) {
  while (!trace.empty()) {
    const std::string_view line = trace.substr(0, trace.find('\n'));
    trace.remove_prefix(std::min(line.size() + 1, trace.size()));
    if (!line.starts_with("\tat ") || line.substr(4).starts_with("org.apache.")) continue;
    if (std::string code = user_code_in("", line.substr(4)); !code.empty()) return code;
  }
  return "";
}

void read_java_trace(std::string_view text, ErrorText& error) {
  const std::size_t cause = last_place_of("\nCaused by: ", text);
  const std::size_t start = cause == std::string_view::npos ? 0 : cause + 1;
  if (error.line.empty()) error.line = error_line_at(text, start);
  if (error.cause != Cause::kUserCode && error.cause != Cause::kData) return;
  error.user_code = without_folders(text_after(text, "was called from\n", "\n"));
  if (error.user_code.empty()) error.user_code = first_user_frame(text.substr(start));
  if (error.user_code.empty()) error.user_code = first_user_frame(text.substr(0, start));
}

/// Spark's error class if there is one, else the exception's name without its package.
std::string exception_in(std::string_view line) {
  const std::string_view error_class = text_after(line, "[", "].");
  if (error_class.size() > 3 &&
      error_class.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == std::string_view::npos) {
    return std::string(error_class);
  }
  const std::string_view qualified = line.substr(0, line.find(':'));
  const std::string name(qualified.substr(qualified.find_last_of(".$") + 1));
  const bool plain = !contains(qualified, " ") &&
                     lowercase(name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") ==
                         std::string::npos;
  return plain ? name : "";
}

/// Reads "24.7 MiB" and "8.2 GB", which Spark and YARN both mean as powers of two.
std::optional<std::int64_t> leading_size(std::string_view text) {
  const std::vector<std::string_view> words = split(trim(text), ' ');
  const std::optional<double> amount = parse_real(words.front());
  if (!amount || *amount < 0 || *amount > 1e15) return std::nullopt;
  const std::string unit = words.size() > 1 && words[1].size() > 1 && words[1].ends_with('B')
                               ? std::string(words[1].substr(0, 1))
                               : "b";
  return std::min(*amount * parse_bytes("1" + unit).value_or(1), 1e18);
}

std::optional<std::int64_t> size_named_in(std::string_view line) {
  for (const std::string_view opening :
       {" tasks (", "required: ", "Unable to acquire ", "Too large frame: ", "memory limits. ",
        "Current usage: ", "GB: ", "GiB: "}) {
    if (const auto size = leading_size(text_after(line, opening, "),"))) return size;
  }
  return std::nullopt;
}

std::optional<std::int64_t> exit_code_in(std::string_view text) {
  for (const std::string_view opening : {"exited with code ", "exit code ", "Exit status: "}) {
    if (const auto code = parse_integer(text_after(text, opening, " .(\n"))) return code;
  }
  return std::nullopt;
}

}  // namespace

std::string_view to_string(Cause cause) {
  constexpr std::array<std::string_view, 21> kNames = {"heap",
                                                       "execution-memory",
                                                       "container-memory",
                                                       "gpu-memory",
                                                       "driver-memory",
                                                       "disk-full",
                                                       "python-worker",
                                                       "node-lost",
                                                       "executor-lost",
                                                       "fetch",
                                                       "large-block",
                                                       "result-size",
                                                       "kryo-buffer",
                                                       "broadcast-timeout",
                                                       "broadcast-limit",
                                                       "missing-file",
                                                       "data",
                                                       "user-code",
                                                       "query-error",
                                                       "stopped",
                                                       "unexplained"};
  return kNames.at(static_cast<std::size_t>(cause));
}

ErrorText read_exception(std::string_view text) {
  ErrorText error;
  match_signature(text, error);
  const std::size_t traceback = last_place_of("Traceback (most recent call last):", text);
  if (traceback != std::string_view::npos) {
    read_python_traceback(text.substr(traceback), error);
  } else {
    read_java_trace(text, error);
  }
  if (error.cause == Cause::kUserCode && text.starts_with("Job ") &&
      contains(text.substr(0, 24), " cancelled")) {
    error.cause = Cause::kStopped;
  }
  error.exception = exception_in(error.line);
  error.needed_bytes = size_named_in(error.line);
  return error;
}

std::optional<ErrorText> read_loss_reason(std::string_view text, bool in_container) {
  constexpr int kSparkOutOfMemory = 52;
  constexpr int kSigkill = 137;
  ErrorText error{.cause = Cause::kExecutorLost, .exit_code = exit_code_in(text)};
  if (error.exit_code == 0 ||
      contains_any(text, {"killed by driver", "explicit termination request", "Driver commanded",
                          "idle timeout", "cluster termination", "downscal"})) {
    return std::nullopt;
  }
  if (!match_signature(text, error)) {
    error.line = shorten(text, kErrorWidth);
    if (error.exit_code == kSparkOutOfMemory) error.cause = Cause::kHeap;
    if (error.exit_code == kSigkill && in_container) {
      error.cause = Cause::kContainerMemory;
      error.presumed = true;
    }
  }
  error.needed_bytes = size_named_in(error.line);
  return error;
}

}  // namespace afterglow::facts
