#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <thread>

#include "tests/cli/workspace.hpp"
#include "tests/support/processes.hpp"

namespace tenloom::cli_tests {
namespace {

namespace fs = std::filesystem;

/// A program whose constant is packed, so that its entry holds code and data.
struct Cached : Workspace {
  Cached() {
    std::string values;
    for (int i = 0; i < 40 * 40; ++i) values += std::to_string(i % 7) + ", ";
    write("f.ten", "def f(x: f32[30, 40]) -> y { w = constant(f32, [40, 40], [" + values.substr(0, values.size() - 2) +
                       "]); y = sum(dense(x, w)) }");
    expected = output_of({"run", "f.ten", "--random", "--no-cache"});
  }

  Outcome run_cached(const Workspace& from, Words more = {}, const std::function<void()>& prepare = [] {}) const {
    more.insert(more.begin(), {"run", *this / "f.ten", "--random"});
    const std::string home = *this / "cache";
    return from.run(more, [&] {
      setenv("XDG_CACHE_HOME", home.c_str(), 1);
      prepare();
    });
  }

  void check_runs(const Words& more = {}, const std::function<void()>& prepare = [] {}) const {
    const Outcome outcome = run_cached(*this, more, prepare);
    CHECK(outcome.errors == "");
    CHECK(outcome.output == expected);
  }

  std::vector<fs::path> entries() const {
    return fs::exists(folder) ? std::vector<fs::path>(fs::directory_iterator(folder), {}) : std::vector<fs::path>();
  }

  /// A file that is written again is another file.
  static ino_t identity(const fs::path& path) {
    struct stat status{};
    REQUIRE(stat(path.c_str(), &status) == 0);
    return status.st_ino;
  }

  fs::path folder = *this / "cache/tenloom/kernels";
  std::string expected;
};

TEST_CASE_FIXTURE(Cached, "a second process takes the kernel of the first, from either back end") {
  check_runs({"--no-cache"});
  CHECK(!has("cache"));
  check_runs();
  REQUIRE(entries().size() == 1);
  CHECK(fs::status(folder).permissions() == fs::perms::owner_all);
  const fs::path entry = entries()[0];
  const ino_t first = identity(entry);
  check_runs({"--threads", "3"});
  CHECK(identity(entry) == first);

  write("compiler", "#!/bin/sh\necho >> calls\nexec c++ \"$@\"\n");
  fs::permissions(*this / "compiler", fs::perms::owner_all);
  for (int i = 0; i < 2; ++i) check_runs({"--backend", "cpp"}, [] { setenv("CXX", "./compiler", 1); });
  CHECK(read("calls") == "\n");
  CHECK(entries().size() == 2);
}

TEST_CASE_FIXTURE(Cached, "an entry that is cut short, damaged or another kernel's is built again") {
  run_cached(*this, {"--target", "generic"});
  const std::string foreign = read_file(entries().at(0));
  fs::remove(entries()[0]);
  check_runs();
  const fs::path entry = entries().at(0);
  const std::string whole = read_file(entry);
  std::vector<std::string> spoilt = {foreign};
  for (const std::size_t at : {std::size_t{0}, std::size_t{20}, std::size_t{39}, std::size_t{500}, whole.size() - 1}) {
    spoilt.push_back(whole.substr(0, at));
    spoilt.emplace_back(whole)[at] ^= 0x40;
  }
  for (const std::string& contents : spoilt) {
    write_file(entry, {contents});
    check_runs();
    CHECK(read_file(entry).size() == whole.size());
    CHECK(read_file(entry) != contents);
  }
}

TEST_CASE_FIXTURE(Cached, "a folder that is full, read-only, open to others or no folder only goes unused") {
  SUBCASE("no room for a file") {
    if (testing::has_thread_sanitizer) return;  // It maps a file of its own as it starts.
    check_runs({}, [] {
      const rlimit limit{1000, 1000};
      setrlimit(RLIMIT_FSIZE, &limit);
    });
  }
  SUBCASE("read-only") {
    fs::create_directories(folder);
    fs::permissions(folder, fs::perms::owner_read | fs::perms::owner_exec);
    check_runs({}, [] { prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE); });
  }
  SUBCASE("open to others") {
    fs::create_directories(folder);
    fs::permissions(folder, fs::perms::all);
    check_runs();
  }
  SUBCASE("a file") {
    write("cache", "mine");
    check_runs();
    CHECK(read("cache") == "mine");
  }
  CHECK(entries().empty());
}

TEST_CASE_FIXTURE(Cached, "eight processes fill the cache together") {
  const std::array<Workspace, 8> places;
  std::array<std::string, 8> outputs;
  {
    std::vector<std::jthread> threads;
    for (std::size_t i = 0; i < places.size(); ++i) {
      threads.emplace_back([&, i] {
        for (int round = 0; round < 4; ++round)
          outputs[i] += run_cached(places[i], round % 2 == 0 ? Words() : Words{"--strict"}).output;
      });
    }
  }
  for (const std::string& output : outputs) CHECK(output == expected + expected + expected + expected);
  CHECK(entries().size() == 2);
}

}  // namespace
}  // namespace tenloom::cli_tests
