#include <sys/stat.h>

#include <csignal>
#include <ctime>

#include "tests/cli/workspace.hpp"

namespace tenloom::cli_tests {
namespace {

struct Product : Workspace {
  Product() { write("f.ten", "def f(a: f32[n, 300], b: f32[300, 200]) -> y { y = relu(matmul(a, b)) }"); }
};

TEST_CASE_FIXTURE(Product, "tune writes a file that runs, at other sizes too") {
  const Outcome outcome = run({"tune", "f.ten", "--dim", "n=100", "--budget", "0.5", "-o", "tuned.ten"});
  CHECK(outcome.status == 0);
  CHECK(contains(outcome.errors, "done after"));
  CHECK(contains(read("tuned.ten"), "schedule f {"));
  CHECK(run({"run", "tuned.ten", "--random", "--dim", "n=7", "--compare"}).status == 0);
}

TEST_CASE_FIXTURE(Product, "Ctrl-C ends the search, and keeps its best") {
  const auto interrupt_soon = [] {
    if (const pid_t tuner = getpid(); fork() == 0) {
      for (struct stat status{}; stat(".errors", &status) == 0 && status.st_size == 0;) usleep(1000);
      _exit(kill(tuner, SIGINT));
    }
  };
  const Outcome outcome =
      run({"tune", "f.ten", "--dim", "n=500", "--budget", "100", "-o", "tuned.ten"}, interrupt_soon);
  CHECK(outcome.status == 0);
  CHECK(contains(outcome.errors, "interrupted after"));
  CHECK(contains(read("tuned.ten"), "tensorize"));
}

TEST_CASE_FIXTURE(Product, "tune refuses before it searches") {
  check_refusal({"tune", "f.ten"}, 1, "add --dim n=SIZE");
  check_refusal({"tune", "f.ten", "--dim", "n=9", "-o", "f.ten"}, 1, "the program is read from it");
  check_refusal({"tune", "f.ten", "--dim", "n=9", "-o", "no/tuned.ten"}, 1, "cannot write");
  check_refusal({"tune", "f.ten", "--backend", "reference"}, 2, "llvm or cpp");
  check_refusal({"tune", "f.ten", "--budget", "-1"}, 2, "--budget");
}

}  // namespace
}  // namespace tenloom::cli_tests
