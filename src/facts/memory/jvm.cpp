#include <algorithm>

#include "afterglow/base/text.h"
#include "afterglow/base/words.h"
#include "afterglow/facts/cluster.h"
#include "afterglow/model/jvm_options.h"
#include "afterglow/model/settings.h"
#include "phrases.h"
#include "tables/table_of.h"

namespace afterglow::facts {
namespace {

struct TaskJvm {
  std::string_view setting;
  std::vector<std::string> options;
  std::string collector;

  /// The options for which `keep` holds.
  template <class Keep>
  std::string those(Keep keep) const {
    std::vector<std::string> kept = options;
    std::erase_if(kept, [&](const std::string& option) { return !keep(option); });
    return join(kept, " ");
  }
};

bool picks_collector(std::string_view option) {
  return !model::collector_chosen_by(option).empty();
}

bool sizes_young_space(std::string_view option) {
  return option.starts_with("-Xmn") || option.starts_with("-XX:MaxNewSize=") ||
         option.starts_with("-XX:NewSize=") || option.starts_with("-XX:NewRatio=");
}

/// Spark puts these before the user's options itself. A fix sets the user's options again, so one
/// that only looks like these must stay.
bool is_added_by_spark(std::string_view option) {
  static const words::WordSet opened_packages(
      "java.base/java.io java.base/java.lang java.base/java.lang.invoke "
      "java.base/java.lang.reflect java.base/java.net java.base/java.nio java.base/java.util "
      "java.base/java.util.concurrent java.base/java.util.concurrent.atomic "
      "java.base/jdk.internal.ref java.base/sun.nio.ch java.base/sun.nio.cs "
      "java.base/sun.security.action java.base/sun.util.calendar "
      "java.security.jgss/sun.security.krb5");
  static const words::WordSet others(
      "--add-modules=jdk.incubator.vector --enable-native-access=ALL-UNNAMED "
      "--sun-misc-unsafe-memory-access=allow -XX:+IgnoreUnrecognizedVMOptions "
      "-Djava.net.preferIPv6Addresses=false -Djdk.reflect.useDirectMethodHandle=false "
      "-Dio.netty.tryReflectionSetAccessible=true -Dio.netty.allocator.type=pooled "
      "-Dio.netty.handler.ssl.defaultEndpointVerificationAlgorithm=NONE");
  return option.empty() || others.has(option) ||
         (option.ends_with("=ALL-UNNAMED") &&
          opened_packages.has(text_after(option, "--add-opens=", "=")));
}

std::vector<TaskJvm> jvm_rows(const Facts& facts) {
  if (facts.run().input.kind == model::InputKind::kPlan) return {};
  const Cluster& cluster = facts.get<Cluster>();
  TaskJvm jvm{cluster.local ? "spark.driver.extraJavaOptions" : "spark.executor.extraJavaOptions"};
  if (cluster.java_major) jvm.collector = *cluster.java_major <= 8 ? "Parallel" : "G1";
  const model::Settings settings(facts.run());
  const std::string_view defaults =
      settings.text(replace_all(jvm.setting, ".extra", ".default")).value_or("");
  const std::string_view extra = settings.text(jvm.setting).value_or("");
  // From 3.3, Spark logs the extra options with the default ones in front.
  const std::string own = defaults.empty() ? std::string(extra) : replace_all(extra, defaults, "");
  for (const std::string_view option : split(own, ' ')) {
    if (!is_added_by_spark(option)) jvm.options.emplace_back(option);
  }
  for (const std::string& collector : model::collectors_in(std::string(defaults) + " " + own)) {
    if (collector != "ParNew") jvm.collector = replace_all(collector, "Old", "");
  }
  return {jvm};
}

}  // namespace

Table jvm_table() {
  using R = TaskJvm;
  return TableOf<jvm_rows>("jvm", "The JVMs that ran tasks: one row, or none for a plan dump.")
      .column<&R::setting>("options_setting", "The Spark setting that holds their JVM options.")
      .column("options", "The JVM options that the user set.",
              [](const R& r) { return join(r.options, " "); })
      .column<&R::collector>(
          "collector",
          "The garbage collector, as chosen or else Java's default: `G1`, `Parallel`...")
      .column("options_but_collector", "The options without the choice of collector.",
              [](const R& r) { return r.those(std::not_fn(picks_collector)); })
      .column("young_options", "The options that fix the size of the young generation.",
              [](const R& r) { return r.those(sizes_young_space); })
      .column("options_but_young", "The options without `young_options`.",
              [](const R& r) { return r.those(std::not_fn(sizes_young_space)); });
}

}  // namespace afterglow::facts
