#include "tests/support/processes.hpp"

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <filesystem>
#include <latch>
#include <thread>

#include "runtime/files.hpp"

namespace tenloom::testing {
namespace {

std::string result_of(const std::function<std::string()>& body) {
  try {
    return body();
  } catch (const std::exception& error) {
    return fmt::format("the child threw: {}", error.what());
  }
}

}  // namespace

std::string in_child(const std::function<std::string()>& body) {
  const TemporaryFolder folder;
  const pid_t child = fork();
  if (child == 0) {
    // The test runner's handlers would report a crash as the parent's.
    for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT}) std::signal(fault, SIG_DFL);
    alarm(120);
    write_file(folder.path() / "result", {result_of(body)});
    _exit(0);
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) != child) return "there was no child";
  if (WIFSIGNALED(status)) return fmt::format("the child died of signal {}", WTERMSIG(status));
  if (WEXITSTATUS(status) != 0) return fmt::format("the child exited with {}", WEXITSTATUS(status));
  return read_file(folder.path() / "result");
}

std::vector<int> other_threads() {
  std::vector<int> threads;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/task"))
    threads.push_back(std::stoi(entry.path().filename()));
  std::erase(threads, gettid());
  return threads;
}

bool eventually(const std::function<bool()>& done) {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 30s;
  while (std::chrono::steady_clock::now() < deadline) {
    if (done()) return true;
    std::this_thread::sleep_for(100us);
  }
  return done();
}

void on_threads(int count, const std::function<void(int)>& body) {
  std::latch start(count);
  std::vector<std::jthread> threads;
  for (int number = 0; number < count; ++number) {
    threads.emplace_back([&, number] {
      start.arrive_and_wait();
      body(number);
    });
  }
}

}  // namespace tenloom::testing
