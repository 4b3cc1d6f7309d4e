// What is promised of threads, through kernels from both back ends and from a generated library.

#include <doctest/doctest.h>
#include <sched.h>
#include <sys/mount.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include <tenloom/tenloom.hpp>

#include "runtime/embedded/context.hpp"
#include "runtime/fork_guard.hpp"
#include "runtime/shared_library.hpp"
#include "tests/codegen/standalone_folder.hpp"
#include "tests/support/arrays.hpp"
#include "tests/support/processes.hpp"
#include "tests/support/scheduling.hpp"

namespace tenloom::testing {
namespace {

/// ThreadSanitizer does not let the child of a process with threads start any.
const doctest::skip forks_and_starts_threads(has_thread_sanitizer);

/// Two parallel loops, with scratch that they share and scratch for each worker.
Program smoothing(int scale = 3) {
  return parse(fmt::format(R"(
    def smooth(x: f32[n]) -> y {{
      scaled[i: n] = x[i] * {}
      pairs[i: n - 1] = scaled[i] + scaled[i + 1]
      y[i: n - 2] = pairs[i] - pairs[i + 1]
    }}
    schedule smooth {{
      scaled.split(i, 100) -> io, ii; scaled.parallel(io)
      y.split(i, 1100) -> io, ii; y.parallel(io); pairs.compute_at(y, io)
    }})",
                           scale))
      .back();
}

/// An input of `smoothing`, and what must come of it.
struct Sample {
  explicit Sample(int seed = 0, int scale = 3)
      : x(whole_numbers(f32, {20'000 + 100 * seed}, seed)), y(evaluate(smoothing(scale).function(), {x})[0]) {}

  bool suits(const Kernel& kernel, int threads = 0) const {
    return first_difference(kernel.run({x}, {.threads = threads})[0], y).empty();
  }

  bool suits(const SharedLibrary& library, const tenloom_context& context) const {
    using Entry = int(const tenloom_context*, const void*, void*, std::int64_t);
    const Array got(f32, {y.size()});
    const int status =
        reinterpret_cast<Entry*>(library.find("smooth_with"))(&context, x.data(), got.mutable_data(), x.size());
    return status == TENLOOM_SUCCESS && first_difference(got, y).empty();
  }

  Array x;
  Array y;
};

const std::filesystem::path& library_file() {
  static const Workshop folder;
  static const std::filesystem::path file = folder / "smooth.so";
  if (!std::filesystem::exists(file)) emit_file(file, Format::shared, smoothing());
  return file;
}

/// Each way to call `smoothing`: from either back end, and from a library with the runtime's pool or with its own.
class Callers {
 public:
  static constexpr int count = 4;

  bool is_right(int caller, const Sample& sample, int threads) const {
    return caller == 3 ? sample.suits(library_, {.threads = threads}) : sample.suits(kernels_[caller], threads);
  }

  bool all_are_right(const Sample& sample, int threads) const {
    bool right = true;
    for (int caller = 0; caller < count; ++caller) right &= is_right(caller, sample, threads);
    return right;
  }

 private:
  std::vector<Kernel> kernels_ = {jit(smoothing()), jit(smoothing(), {.backend = Backend::cpp}),
                                  load_kernel(library_file())};
  SharedLibrary library_{library_file()};
};

cpu_set_t cpus_of(int thread) {
  cpu_set_t cpus{};
  sched_getaffinity(thread, sizeof cpus, &cpus);
  return cpus;
}

void pin_this_thread() {
  cpu_set_t one{};
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof one, &one);
}

/// How a call of each kind, with the default number of threads, went.
std::string workers_after_calls(const Callers& callers) {
  return callers.all_are_right(Sample(), 0) ? fmt::format("{} workers", other_threads().size()) : "wrong";
}

TEST_CASE("32 threads call one kernel, each with sizes and a number of workers of its own") {
  const Callers callers;
  const Function layer = function_of("def f(a: f32[n, 64], b: f32[64, 80]) -> c { c = softmax(matmul(a, b)) }");
  const Kernel automatic = jit(layer);
  std::atomic<int> wrong = 0;
  on_threads(32, [&](int number) {
    const Sample sample(number);
    const std::vector<Array> inputs = random_inputs(layer, {{"n", 200 + number}});
    const Array alone = automatic.run(inputs, {.threads = 1})[0];
    for (int round = 0; round < 10; ++round) {
      wrong += !callers.all_are_right(sample, (number + round) % 5);
      wrong += !first_difference(automatic.run(inputs, {.threads = round % 4})[0], alone).empty();
    }
  });
  CHECK(wrong == 0);
}

TEST_CASE("many threads build at once, the same programs and different ones, with the cache and without") {
  const Program shared = smoothing();
  const Function product = function_of("def f(a: f32[40, 64], b: f32[64, 80]) -> c { c = relu(matmul(a, b)) }");
  const std::vector<Array> factors = {whole_numbers(f32, {40, 64}, 1), whole_numbers(f32, {64, 80}, 2)};
  const Array expected = evaluate(product, factors)[0];
  const std::string source = emit_cpp(shared);
  // No earlier run has left this kernel on the disk, so the threads race to write it.
  const int unseen = 5 + getpid();
  std::atomic<int> wrong = 0;
  on_threads(12, [&](int number) {
    const Options options{.threads = number % 3, .cache = number % 2 == 0};
    wrong += !Sample(0, unseen).suits(jit(smoothing(unseen), options));
    wrong += !Sample(0, number).suits(jit(smoothing(number).function(), options));
    wrong += !Sample().suits(jit(shared, options));
    wrong += !first_difference(jit(product, options).run(factors)[0], expected, 1e-300).empty();
    wrong += emit_cpp(shared) != source;
    if (number < 2) wrong += !Sample().suits(jit(shared, {.backend = Backend::cpp, .cache = number == 0}));
  });
  CHECK(wrong == 0);
}

/// A host whose every task makes calls of its own before it does the one that it was given.
struct NestingHost {
  static void parallel_for(void* user, std::int64_t count, void (*task)(void*, std::int64_t), void* state) {
    auto& host = *static_cast<NestingHost*>(user);
    on_threads(static_cast<int>(count), [&](int i) {
      host.right += host.callers.all_are_right(host.sample, 3);
      task(state, i);
    });
  }

  Callers callers;
  Sample sample{1};
  std::atomic<int> right = 0;
};

TEST_CASE("a call can be made from inside the host's parallel-for") {
  NestingHost host;
  CHECK(Sample().suits(SharedLibrary(library_file()), {4, NestingHost::parallel_for, nullptr, nullptr, &host}));
  CHECK(host.right == 2 * 4);
}

TEST_CASE("OpenMP can call a kernel from its regions, and run a kernel's loops" * forks_and_starts_threads) {
  const Workshop folder;
  folder.write("region.c", R"(
    void region(void* user, long count, void (*task)(void*, long), void* state) {
      #pragma omp parallel for num_threads(4)
      for (long i = 0; i < count; ++i) task(state, i);
    })");
  REQUIRE(folder.run("gcc -shared -fPIC -fopenmp region.c -o region.so") == "");
  const Callers callers;
  // In a child, since OpenMP's threads never end.
  CHECK(in_child([&] {
          const SharedLibrary openmp(folder / "region.so");
          const SharedLibrary library(library_file());
          const auto region = reinterpret_cast<decltype(tenloom_context::parallel_for)>(openmp.find("region"));
          const Sample sample;
          std::atomic<int> right = 0;
          auto call = [&] { right += callers.all_are_right(sample, 3) && sample.suits(library, {3, region}); };
          region(nullptr, 16, [](void* state, std::int64_t) { (*static_cast<decltype(call)*>(state))(); }, &call);
          call();
          // Unloading OpenMP would pull the code from under its threads.
          static const SharedLibrary kept = openmp;
          return fmt::to_string(right.load());
        }) == "17");
}

TEST_CASE("a child can call, though it was forked in the middle of calls" * doctest::skip(has_checked_heap)) {
  const Callers callers;
  const Sample sample;
  const std::jthread caller([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) callers.all_are_right(sample, 3);
  });
  for (int i = 0; i < 20; ++i) {
    // Two workers each for the runtime's pool and the library's.
    REQUIRE(in_child([&] {
              return callers.all_are_right(sample, 3) ? fmt::to_string(other_threads().size()) : "wrong";
            }) == "4");
  }
}

TEST_CASE("a child can build and drop kernels, though it was forked in the middle of both" *
          doctest::skip(has_checked_heap)) {
  const Function tiny = function_of("def f(x: f32[]) -> y { y = x }");
  const Sample sample;
  std::optional<Kernel> inherited = jit(smoothing(), {.cache = false});
  const auto build = [&](const std::stop_token& stop) {
    while (!stop.stop_requested()) jit(tiny, {.cache = false});
  };
  const std::jthread builders[] = {std::jthread(build), std::jthread(build)};
  for (int i = 0; i < 15; ++i) {
    REQUIRE(in_child([&] {
              inherited.reset();
              return sample.suits(jit(smoothing(), {.cache = i % 2 == 0})) ? "" : "wrong";
            }) == "");
  }
}

TEST_CASE("a fork waits for another thread's guard, and not for its own" * doctest::skip(has_checked_heap)) {
  std::atomic<int> stage = 0;
  const std::jthread holder([&] {
    const ForkGuard guard;
    stage = 1;
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    const ForkGuard nested;
    stage = 2;
  });
  REQUIRE(eventually([&] { return stage > 0; }));
  const ForkGuard own;
  CHECK(in_child([&] { return in_child([&] { return fmt::to_string(stage.load()); }); }) == "2");
}

TEST_CASE("far more threads than CPUs share the work, and then all sleep" * forks_and_starts_threads) {
  const Callers callers;
  const std::string fault = in_child([&]() -> std::string {
    pin_this_thread();
    const Sample sample;
    for (int round = 0; round < 5; ++round) {
      if (!callers.all_are_right(sample, 64)) return "wrong";
    }
    // A thread's status counts the times that it has run.
    const auto activity = [] {
      std::string text;
      for (const int thread : other_threads()) {
        const std::string status = read_file(fmt::format("/proc/self/task/{}/status", thread));
        text += status.substr(status.find("State:"), 8) + status.substr(status.find("voluntary_ctxt"));
      }
      return text;
    };
    const bool rests = eventually([&] {
      const std::string before = activity();
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
      return occurrences(before, "State:\tS") == 2 * 63 && activity() == before;
    });
    return rests ? "" : activity();
  });
  CHECK(fault == "");
}

TEST_CASE("calls and builds keep to the CPUs that the process has been given" * forks_and_starts_threads) {
  const Callers callers;
  REQUIRE(callers.all_are_right(Sample(), 0));
  CHECK(in_child([&] {
          pin_this_thread();
          jit(smoothing(), {.cache = false});
          return workers_after_calls(callers);
        }) == "0 workers");
}

TEST_CASE("a first call from a pinned thread does not pin the pool" * forks_and_starts_threads) {
  const Callers callers;
  const std::string unpinned = in_child([&] { return workers_after_calls(callers); });
  CHECK(in_child([&]() -> std::string {
          std::jthread([&] {
            pin_this_thread();
            callers.all_are_right(Sample(), 0);
          }).join();
          const cpu_set_t own = cpus_of(0);
          const auto is_free = [&](int thread) {
            const cpu_set_t cpus = cpus_of(thread);
            return CPU_EQUAL(&cpus, &own);
          };
          if (!eventually([&] { return std::ranges::all_of(other_threads(), is_free); })) return "pinned";
          return workers_after_calls(callers);
        }) == unpinned);
}

TEST_CASE("calls keep to a cgroup's quota" * forks_and_starts_threads) {
  const Workshop folder;
  std::filesystem::create_directory(folder / "cpu");
  folder.write("cpu.max", "50000 100000\n");
  folder.write("cpu/cpu.cfs_quota_us", "50000\n");
  folder.write("cpu/cpu.cfs_period_us", "100000\n");
  const Callers callers;
  const std::string result = in_child([&]() -> std::string {
    // Only this child sees the folder in place of the system's groups.
    if (unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0 || mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0 ||
        mount((folder / "").c_str(), "/sys/fs/cgroup", nullptr, MS_BIND, nullptr) != 0)
      return "refused";
    return workers_after_calls(callers);
  });
  if (result == "refused")
    MESSAGE("SKIPPED: this system gives a process no mounts of its own, in which to show it a quota");
  else
    CHECK(result == "0 workers");
}

TEST_CASE("a build uses no more threads than its options give" * forks_and_starts_threads) {
  CHECK(in_child([] {
          const Options options{.threads = 1, .cache = false};
          const bool is_right = Sample().suits(jit(smoothing(), options));
          emit_cpp(smoothing(), options);
          emit_llvm(smoothing(), options);
          return is_right ? fmt::to_string(other_threads().size()) : "wrong";
        }) == "0");
}

TEST_CASE("a generated library can be unloaded at once after a call, and leaves nothing" * forks_and_starts_threads) {
  const std::filesystem::path& file = library_file();
  const std::string fault = in_child([&]() -> std::string {
    const Sample sample;
    for (int round = 0; round < 30; ++round) {
      if (!sample.suits(SharedLibrary(file), {.threads = 4})) return "wrong";
    }
    if (!eventually([] { return other_threads().empty(); })) return "its threads are left";
    if (!sample.suits(load_kernel(file), 4)) return "wrong";
    if (occurrences(read_file("/proc/self/maps"), file) > 0) return "it is still loaded";
    // Its handler of forks must have gone with it.
    return in_child([] { return ""; });
  });
  CHECK(fault == "");
}

}  // namespace
}  // namespace tenloom::testing
