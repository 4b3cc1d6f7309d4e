// tenloom_fuzz_schedules SECONDS FIRST_SEED JOBS
//
// Judges random trials in child processes, so that a crash or a hang is a finding like any other. Each failure is
// shrunk and saved in the current folder as failure-SEED.ten.

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <map>

#include "runtime/files.hpp"
#include "tests/support/trials.hpp"

namespace tenloom::testing {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int cpp_every = 100;
constexpr int most_jobs = 256;
constexpr unsigned seconds_for_a_trial = 120;

/// Shared among the processes.
struct Progress {
  std::atomic<std::uint64_t> next_seed;
  std::atomic<std::uint64_t> accepted;
  std::atomic<std::uint64_t> refused;
  std::atomic<std::uint64_t> in_hand[most_jobs];
};

pid_t in_child(const std::function<bool()>& succeeds) {
  std::fflush(stdout);
  const pid_t child = fork();
  if (child != 0) return child;
  const bool success = succeeds();
  std::fflush(stdout);
  _exit(success ? 0 : 1);
}

Judgement judge_in_time(const Trial& trial) {
  alarm(seconds_for_a_trial);
  return judge(trial);
}

/// Stops at the first failure, with its seed in hand.
bool work(Progress& progress, int job, Clock::time_point end) {
  while (Clock::now() < end) {
    const Judgement judgement = judge_in_time(make_trial(progress.in_hand[job] = progress.next_seed++, cpp_every));
    if (!judgement.fault.empty()) {
      fmt::print("seed {}: {}\n", progress.in_hand[job].load(), judgement.fault);
      return false;
    }
    ++(judgement.accepted ? progress.accepted : progress.refused);
  }
  return true;
}

/// The shrunk trial fails in the same way: by a wrong answer or an error, or by the same signal.
bool save_failure(std::uint64_t seed, int status) {
  if (WIFSIGNALED(status)) fmt::print("seed {}: signal {}\n", seed, WTERMSIG(status));
  const auto fails = [&](const Trial& trial) {
    int own = 0;
    waitpid(in_child([&] { return judge_in_time(trial).fault.empty(); }), &own, 0);
    return own == status;
  };
  const Trial trial = make_trial(seed, cpp_every);
  const bool hung = WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM;
  const std::string path = fmt::format("failure-{}.ten", seed);
  write_file(path, {to_text(hung ? trial : shrink(trial, fails))});
  fmt::print("saved {}\n", path);
  return true;
}

int fuzz(int seconds, std::uint64_t first_seed, int jobs) {
  Progress& progress = *new (mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0))
                           Progress{first_seed};
  const Clock::time_point end = Clock::now() + std::chrono::seconds(seconds);
  std::map<pid_t, int> running;
  const auto start = [&](int job) { running[in_child([&] { return work(progress, job, end); })] = job; };
  for (int job = 0; job < jobs; ++job) start(job);

  int failures = 0;
  while (!running.empty()) {
    int status = 0;
    const int job = running.extract(wait(&status)).mapped();
    if (status == 0) continue;
    ++failures;
    waitpid(in_child([&] { return save_failure(progress.in_hand[job], status); }), nullptr, 0);
    start(job);
  }
  fmt::print("seeds {} to {}: {} accepted and right, {} refused, {} failed\n", first_seed, progress.next_seed - 1,
             progress.accepted.load(), progress.refused.load(), failures);
  return failures == 0 ? 0 : 1;
}

}  // namespace
}  // namespace tenloom::testing

int main(int count, char** words) {
  if (count != 4) {
    fmt::print(stderr, "usage: tenloom_fuzz_schedules SECONDS FIRST_SEED JOBS\n");
    return 2;
  }
  return tenloom::testing::fuzz(std::stoi(words[1]), std::stoull(words[2]),
                                std::clamp(std::stoi(words[3]), 1, tenloom::testing::most_jobs));
}
