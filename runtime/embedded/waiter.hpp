#pragma once

#include <sched.h>
#include <semaphore.h>

#include <atomic>
#include <cstdint>
#include <ctime>

namespace tenloom::embedded {

/// `Waiter` lets one thread wait for a condition that others bring about: it spins for a moment, then sleeps.
/// Both sides must reach the condition through sequentially consistent atomics, or a wake-up can be lost.
class Waiter {
 public:
  /// Comes before any other use, and again in a forked child.
  void reset() {
    asleep_.store(false);
    sem_init(&alarm_, 0, 0);
  }

  /// Returns when `ready()` holds or after a `wake()`, perhaps an old one. A `polite` thread offers its CPU to others
  /// as it spins, which matters when there are more threads than CPUs.
  template <class Ready>
  void wait(bool polite, Ready ready) {
    if (poll(ready)) return;
    for (const std::int64_t start = nanoseconds(); nanoseconds() - start < spin_nanoseconds;) {
      if (polite) sched_yield();
      if (poll(ready)) return;
    }
    asleep_.store(true);
    if (!ready()) sem_wait(&alarm_);
    asleep_.store(false);
  }

  /// Never blocks, and makes no system call unless the thread is asleep.
  void wake() {
    if (asleep_.load() && asleep_.exchange(false)) sem_post(&alarm_);
  }

 private:
  /// Several times the cost of a sleep and a wake-up, and enough to bridge the gap between two loops of a kernel.
  static constexpr std::int64_t spin_nanoseconds = 150'000;

  static std::int64_t nanoseconds() {
    struct timespec now{};  // An entry point may be named `timespec`.
    clock_gettime(CLOCK_MONOTONIC, &now);
    return std::int64_t{now.tv_sec} * 1'000'000'000 + now.tv_nsec;
  }

  /// Watches for a microsecond or a few.
  template <class Ready>
  static bool poll(Ready ready) {
    for (int i = 0; i < 64; ++i) {
      if (ready()) return true;
#if defined(__x86_64__)
      __builtin_ia32_pause();
#elif defined(__aarch64__)
      __asm__ volatile("isb");
#endif
    }
    return false;
  }

  std::atomic<bool> asleep_{false};
  sem_t alarm_{};
};

}  // namespace tenloom::embedded
