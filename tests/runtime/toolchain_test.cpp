#include "runtime/toolchain.hpp"

#include <chrono>
#include <csignal>
#include <optional>
#include <thread>

#include <fmt/format.h>

#include "runtime/files.hpp"
#include "tests/runtime/helpers.hpp"

namespace tenloom::runtime_tests {
namespace {

Code compile_and_load(std::string_view source, const std::string& entry_symbol) {
  const TemporaryFolder folder;
  return load_library(compile_library(source, folder.path()), entry_symbol);
}

namespace fs = std::filesystem;

/// Sets an environment variable while it lives.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value) : name_(name) {
    if (const char* old = std::getenv(name)) old_ = old;
    setenv(name, value.c_str(), 1);
  }
  ~ScopedVariable() { old_ ? setenv(name_, old_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> old_;
};

constexpr std::string_view answer_source = R"(
extern "C" void answer(void*, void* const* buffers, const long*) { *static_cast<int*>(buffers[0]) = ANSWER; }
)";

int result_of(const Code& code) {
  int result = 0;
  void* const buffers[] = {&result};
  code.entry(nullptr, buffers, nullptr);
  return result;
}

std::ptrdiff_t count_threads() { return std::distance(fs::directory_iterator("/proc/self/task"), {}); }

TEST_CASE("source is compiled by the words of CXX, and leaves no files") {
  const TemporaryFolder folder;
  const fs::path awkward = folder.path() / "a b;$(c)";
  fs::create_directory(awkward);
  const ScopedVariable temporary("TMPDIR", awkward);
  const auto build = [](int answer) {
    const ScopedVariable compiler("CXX", fmt::format(" c++  -DANSWER={} ", answer));
    return compile_and_load(answer_source, "answer");
  };
  const Code first = build(1);
  const Code second = build(2);
  CHECK(result_of(first) == 1);
  CHECK(result_of(second) == 2);
  CHECK_THROWS_AS(compile_and_load("wrong", "answer"), Error);
  CHECK(fs::is_empty(awkward));
}

TEST_CASE("a program that ignores SIGCHLD can still compile") {
  const ScopedVariable compiler("CXX", "c++ -DANSWER=3");
  CHECK(succeeds_in_child([] {
    std::signal(SIGCHLD, SIG_IGN);
    return result_of(compile_and_load(answer_source, "answer")) == 3;
  }));
}

TEST_CASE("toolchain errors name the compiler and show its output") {
  const auto refusal_with = [](const std::string& words, std::string_view source) {
    const ScopedVariable compiler("CXX", words);
    return refusal([&] { compile_and_load(source, "answer"); });
  };
  CHECK(refusal_with("no-such-compiler -O0", "") ==
        "cannot run the C++ compiler no-such-compiler: No such file or directory");
  CHECK(refusal_with("true", "") == "the C++ compiler true made no library");
  CHECK(refusal_with("", "").ends_with("has no function named answer"));
  const std::string failed = refusal_with("", "#error on purpose");
  CHECK(failed.starts_with("the C++ compiler c++ failed with status 1:\n"));
  CHECK(failed.find("on purpose") != std::string::npos);
  CHECK(refusal([] { load_library("no-such-library.so", "answer"); }).starts_with("cannot load no-such-library.so: "));
}

TEST_CASE("unloading a library ends the threads of its pool") {
  // As in generated code, the pool's namespace has to be one that no other library can see.
  constexpr std::string_view source = R"(
    #include <pthread.h>
    #include <sched.h>
    #include <semaphore.h>
    #include <sys/mman.h>
    #include <unistd.h>
    #include <atomic>
    #include <cfenv>
    #include <climits>
    #include <csignal>
    #include <cstddef>
    #include <cstdint>
    #include <cstdio>
    #include <cstdlib>
    #include <cstring>
    #include <ctime>
    namespace {
    #include "runtime/embedded/pool.hpp"
    }
    using namespace tenloom::embedded;
    extern "C" void answer(void*, void* const* buffers, const long*) {
      Call call;
      call.workers = 4;
      launch_on_pool(&call, [](Call*, void* const* data, const long*, long begin, long end, long) {
        __atomic_fetch_add(static_cast<int*>(data[0]), end - begin, __ATOMIC_RELAXED);
      }, buffers, nullptr, 100);
    })";
  const TemporaryFolder folder;
  const ScopedVariable includes("CPATH", TENLOOM_SOURCE);
  const fs::path library = compile_library(source, folder.path());

  // ThreadSanitizer starts a thread of its own along with the first.
  std::thread([] {}).join();
  const std::ptrdiff_t before = count_threads();
  for (int i = 0; i < 20; ++i) {
    const Code code = load_library(library, "answer");
    CHECK(result_of(code) == 100);
    CHECK(count_threads() >= before + 3);
  }
  // A joined thread can stay listed for a moment.
  for (int i = 0; i < 1000 && count_threads() > before; ++i) std::this_thread::sleep_for(std::chrono::milliseconds(5));
  CHECK(count_threads() <= before);
  CHECK(succeeds_in_child([] { return true; }));
}

}  // namespace
}  // namespace tenloom::runtime_tests
