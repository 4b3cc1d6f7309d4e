#include "runtime/fork_guard.hpp"

#include <pthread.h>

#include <atomic>

namespace tenloom {
namespace {

// Counters and not a mutex, since a child can simply set them right.
std::atomic<int> guarded_threads = 0;
std::atomic<int> pending_forks = 0;
thread_local int own_guards = 0;

void wait_until(const std::atomic<int>& counter, int most) {
  for (int seen = counter; seen > most; seen = counter) counter.wait(seen);
}

void lower(std::atomic<int>& counter) {
  --counter;
  counter.notify_all();
}

/// A library's constructor can fork while it is being loaded, and must not wait for itself.
int own_share() { return own_guards > 0 ? 1 : 0; }

void before_fork() {
  ++pending_forks;
  wait_until(guarded_threads, own_share());
}

void in_parent() { lower(pending_forks); }

void in_child() {
  pending_forks = 0;
  guarded_threads = own_share();
}

[[maybe_unused]] const int registered = pthread_atfork(before_fork, in_parent, in_child);

}  // namespace

ForkGuard::ForkGuard() {
  // A fork that waits goes first, or builds that overlap could hold it off for ever.
  while (own_guards == 0) {
    ++guarded_threads;
    if (pending_forks == 0) break;
    lower(guarded_threads);
    wait_until(pending_forks, 0);
  }
  ++own_guards;
}

ForkGuard::~ForkGuard() {
  if (--own_guards == 0) lower(guarded_threads);
}

}  // namespace tenloom
