// Sizes that overflow or that there is no room for end the command with a message, and never with a signal.

#include <sys/resource.h>

#include "tests/cli/workspace.hpp"
#include "tests/support/processes.hpp"

namespace tenloom::cli_tests {
namespace {

/// A sanitizer's allocator ends the process when it cannot give what is asked, and needs terabytes of addresses.
const doctest::skip exhausts_memory(testing::has_checked_heap);

TEST_CASE_FIXTURE(Workspace,
                  "inputs, outputs and scratch that are too large are the user's mistake" * exhausts_memory) {
  write("cubes.ten", R"(
    def input(x: f32[n, n, n, 4]) -> y { y[] = x[0, 0, 0, 0] }
    def output(x: f32[n]) -> y { y[i: n, j: n, k: n, l: 4] = x[i] * x[j] + x[k] }
    def scratch(x: f32[n]) -> y { cube = output(x); y[i: n] = cube[i, i, i, 0] }
    schedule scratch {})");
  for (const char* function : {"input", "output", "scratch"}) {
    for (const char* backend : {"llvm", "reference"}) {
      Words words = {"run", "cubes.ten", "--fn", function, "--backend", backend, "--random", "--dim", "n=65536"};
      check_refusal(words, 1, "cannot allocate");
      words.back() = "n=4194304";
      check_refusal(words, 1, "4194304");
    }
  }
}

TEST_CASE_FIXTURE(Workspace, "a constant that there is no room for is the user's mistake" * exhausts_memory) {
  const std::string header = "{'descr': '|u1', 'fortran_order': False, 'shape': (4000000000,), }\n";
  write("w.npy", std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) + '\0' + header);
  std::filesystem::resize_file(*this / "w.npy", 10 + header.size() + 4'000'000'000);
  write("f.ten", "def f(at: i32[]) -> y { w = constant(\"w.npy\"); y[] = w[at[]] }");
  const Outcome outcome = run({"emit", "f.ten", "--to", "cpp"}, [] {
    const rlimit limit{1 << 30, 1 << 30};
    setrlimit(RLIMIT_AS, &limit);
  });
  CHECK(outcome.status == 1);
  CHECK_MESSAGE(contains(outcome.errors, "cannot allocate 4000000000 bytes"), outcome.errors);
}

}  // namespace
}  // namespace tenloom::cli_tests
