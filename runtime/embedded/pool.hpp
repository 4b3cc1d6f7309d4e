#pragma once

#include <pthread.h>

#include <atomic>
#include <csignal>
#include <cstdint>

#include "runtime/embedded/abi.hpp"
#include "runtime/embedded/cpus.hpp"
#include "runtime/embedded/float_mode.hpp"
#include "runtime/embedded/memory.hpp"
#include "runtime/embedded/waiter.hpp"

namespace tenloom::embedded {

/// `max_workers` is the most threads that run one loop, the caller included.
constexpr std::int64_t max_workers = 512;

/// `ThreadPool` runs one parallel loop at a time, with the caller as worker 0.
///
/// Each worker is dealt a contiguous share, the same from call to call, so it finds its data in its own cache. It takes
/// half of what is left of that share until none is, then does the same to the others' shares. A loop is over when its
/// iterations are, so nobody waits for a worker that has taken none.
class ThreadPool {
 public:
  /// Runs a loop on 2 or more workers. Does nothing, and returns false, if the pool is in use or closed.
  bool try_run(Call* call, Call::Task task, void* const* buffers, const std::int64_t* variables, std::int64_t count,
               std::int64_t workers) {
    if (count >= Share::limit || busy_.exchange(true, std::memory_order_acquire)) return false;
    while (started_ < workers && start_worker()) ++started_;
    if (workers > started_) workers = started_;

    loop_ = {call, task, buffers, variables, count / workers, count % workers};
    unfinished_.store(count, std::memory_order_relaxed);
    // Rounds start at 1, so no loop has the tag of a new worker's share.
    round_ = round_ % 8192 + 1;
    const std::int64_t tag = round_ * max_workers + workers - 1;
    for (std::int64_t i = 0; i < workers; ++i) {
      workers_[i].share.store(Share{tag, loop_.start_of(i + 1) - loop_.start_of(i)}.pack());
    }
    for (std::int64_t i = 1; i < workers; ++i) workers_[i].waiter.wake();

    work(0);
    const auto finished = [this] { return unfinished_.load() == 0; };
    while (!finished()) workers_[0].waiter.wait(false, finished);
    busy_.store(false, std::memory_order_release);
    return true;
  }

  /// Ends the threads for good. If a loop is running, which can be only as the process exits, it is left to run.
  void close() {
    if (busy_.exchange(true, std::memory_order_acquire)) return;
    closed_.store(true);
    for (std::int64_t i = 1; i < started_; ++i) workers_[i].waiter.wake();
    for (std::int64_t i = 1; i < started_; ++i) pthread_join(workers_[i].thread, nullptr);
  }

  /// For a forked child, which has none of the threads and perhaps half of a loop.
  void forget_threads() {
    for (std::int64_t i = 0; i < started_; ++i) workers_[i].share.store(0);
    started_ = 0;
    busy_.store(closed_.load());
  }

 private:
  /// What is left of a share. It fits one word, so a worker claims iterations knowing nothing else, and reads the loop
  /// only afterwards, when its claim keeps that loop from ending.
  struct Share {
    static constexpr std::int64_t limit = std::int64_t{1} << 40;
    static Share unpack(std::int64_t word) { return {word / limit, word % limit}; }
    std::int64_t pack() const { return tag * limit + left; }
    std::int64_t workers() const { return tag % max_workers + 1; }

    /// Tells a loop from those near it, and holds its number of workers. A worker so late that it meets the same tag
    /// on another loop therefore belongs in that one too.
    std::int64_t tag;
    std::int64_t left;
  };

  struct Loop {
    std::int64_t start_of(std::int64_t share) const { return share * each + (share < extra ? share : extra); }

    Call* call;
    Call::Task task;
    void* const* buffers;
    const std::int64_t* variables;
    std::int64_t each;   ///< Every share has this many iterations,
    std::int64_t extra;  ///< and this many shares have one more.
  };

  /// Two lines apart, since processors fetch lines in pairs.
  struct alignas(2 * cache_line) Worker {
    std::atomic<std::int64_t> share{0};
    Waiter waiter;
    ThreadPool* pool = nullptr;
    pthread_t thread{};
  };

  /// Readies the next worker. Fails if the system gives no more threads.
  bool start_worker() {
    Worker& worker = workers_[started_];
    worker.pool = this;
    worker.waiter.reset();
    if (started_ == 0) return true;

    // The thread inherits a mask that leaves it only its own faults: other signals are for the program's threads.
    sigset_t blocked;
    sigset_t previous;
    sigfillset(&blocked);
    const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP};
    for (const int fault : faults) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    const bool started = pthread_create(&worker.thread, nullptr, serve, &worker) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
    return started;
  }

  static void* serve(void* argument) {
    const DefaultFloatMode mode;
    ProcessCpus().apply_to_this_thread();
    Worker& worker = *static_cast<Worker*>(argument);
    ThreadPool& pool = *worker.pool;
    while (!pool.closed_.load()) {
      const Share emptied{pool.work(&worker - pool.workers_), 0};
      worker.waiter.wait(true, [&] { return worker.share.load() != emptied.pack() || pool.closed_.load(); });
    }
    return nullptr;
  }

  /// Empties each share of the last loop that `worker` was dealt into, starting with its own. Returns that loop's tag.
  std::int64_t work(std::int64_t worker) {
    const Share own = Share::unpack(workers_[worker].share.load());
    std::int64_t done = 0;
    for (std::int64_t owner = worker; owner < own.workers(); ++owner) done += drain(own.tag, owner, worker);
    for (std::int64_t owner = 0; owner < worker; ++owner) done += drain(own.tag, owner, worker);
    if (done > 0 && unfinished_.fetch_sub(done) == done) workers_[0].waiter.wake();
    return own.tag;
  }

  /// Runs what `worker` can claim of the share of `owner`, and returns how many iterations that was.
  std::int64_t drain(std::int64_t tag, std::int64_t owner, std::int64_t worker) {
    std::atomic<std::int64_t>& word = workers_[owner].share;
    for (std::int64_t done = 0;;) {
      std::int64_t seen = word.load();
      const Share share = Share::unpack(seen);
      if (share.tag != tag || share.left == 0) return done;
      const std::int64_t taken = (share.left + 1) / 2;
      if (!word.compare_exchange_weak(seen, seen - taken)) continue;
      const std::int64_t begin = loop_.start_of(owner + 1) - share.left;
      loop_.task(loop_.call, loop_.buffers, loop_.variables, begin, begin + taken, worker);
      done += taken;
    }
  }

  Worker workers_[max_workers];
  alignas(cache_line) Loop loop_{};
  std::atomic<std::int64_t> unfinished_{0};
  alignas(cache_line) std::atomic<bool> closed_{false};
  alignas(cache_line) std::atomic<bool> busy_{false};  ///< Its holder may start workers and deal a loop.
  std::int64_t started_ = 0;                           ///< Workers that are ready, the caller included.
  std::int64_t round_ = 0;
};

/// `thread_pool` needs no constructor or destructor to run, so it can be used from those of other statics.
inline ThreadPool thread_pool;

// The threads must be gone before their code is unloaded, and a forked child must not wait for them.
struct ThreadPoolLifetime {
  ThreadPoolLifetime() {
    pthread_atfork(nullptr, nullptr, [] {
      thread_pool.forget_threads();
      counted_cpus.store(0);  // A child is often given CPUs of its own.
    });
  }
  ~ThreadPoolLifetime() { thread_pool.close(); }
};
inline const ThreadPoolLifetime thread_pool_lifetime;

/// `launch_on_pool` is a Call::Launch. A nested loop, or one that finds the pool busy, runs on the calling thread.
inline void launch_on_pool(Call* call, Call::Task task, void* const* buffers, const std::int64_t* variables,
                           std::int64_t count) {
  if (count <= 0) return;
  std::int64_t workers = call->workers < max_workers ? call->workers : max_workers;
  if (workers > count) workers = count;
  if (workers > 1 && thread_pool.try_run(call, task, buffers, variables, count, workers)) return;
  task(call, buffers, variables, 0, count, 0);
}

}  // namespace tenloom::embedded
