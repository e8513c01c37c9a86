#include "afterglow/base/threads.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <system_error>
#include <thread>
#include <vector>

namespace afterglow {

unsigned thread_count(unsigned wanted) {
  // Some of all work is for one thread, which more than this many would only wait for.
  constexpr unsigned kMostUseful = 12;
  return wanted > 0 ? wanted : std::clamp(std::thread::hardware_concurrency(), 1U, kMostUseful);
}

void run_on_threads(unsigned count, const std::function<void()>& work) {
  std::vector<std::future<void>> others;
  try {
    for (unsigned i = 1; i < count; ++i) others.push_back(std::async(std::launch::async, work));
  } catch (const std::system_error&) {
    // The system allows no more threads, and those that started can do it all.
  }
  work();
  for (std::future<void>& other : others) other.get();
}

void for_each_on_threads(unsigned threads, std::size_t count, std::size_t batch,
                         const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  run_on_threads(std::min<std::size_t>(threads, (count + batch - 1) / batch), [&] {
    for (std::size_t first = next.fetch_add(batch); first < count; first = next.fetch_add(batch)) {
      for (std::size_t i = first; i < std::min(first + batch, count); ++i) work(i);
    }
  });
}

void run_side_by_side(unsigned threads, const std::function<void()>& first,
                      const std::function<void()>& second) {
  for_each_on_threads(threads == 1 ? 1 : 2, 2, 1,
                      [&](std::size_t job) { (job == 0 ? first : second)(); });
}

}  // namespace afterglow
