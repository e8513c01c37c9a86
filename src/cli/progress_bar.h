#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>

namespace afterglow::cli {

/// A bar on standard error. It shows only on a terminal, only after a second, and is wiped at the
/// end. One thread at a time may use it.
class ProgressBar {
 public:
  explicit ProgressBar(std::string label);
  ~ProgressBar() { clear(); }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  /// What to call with the work done and its total. With a total of 0, `done` is shown as bytes.
  std::function<void(std::uint64_t done, std::uint64_t total)> updater() {
    return [this](std::uint64_t done, std::uint64_t total) { update(done, total); };
  }
  /// Wipes the bar, so that a line can be written; the next update draws it again.
  void clear();

 private:
  void update(std::uint64_t done, std::uint64_t total);

  std::string label_;
  bool enabled_;
  bool shown_ = false;
  std::chrono::steady_clock::time_point next_draw_;
};

}  // namespace afterglow::cli
