#include <sys/resource.h>

#include "tests/cli/workspace.hpp"
#include "tests/support/processes.hpp"

namespace tenloom::cli_tests {
namespace {

constexpr const char* ramp = "def ramp(x: f32[]) -> y { y[i: n, j: n] = x[] * f32(i + j) }";

TEST_CASE("the command gives help and its version") {
  const Workspace workspace;
  CHECK(workspace.output_of({"--version"}).starts_with("tenloom 0."));
  CHECK(contains(workspace.output_of({"--help"}), "Examples:"));
  for (const std::string subcommand : {"run", "emit", "bench"})
    CHECK(contains(workspace.output_of({subcommand, "--help"}), "Examples:\n  tenloom " + subcommand));
}

TEST_CASE("wrong usage exits with 2, before any file is read") {
  const Workspace workspace;
  workspace.check_refusal({}, 2, "run, emit, bench, check or tune");
  workspace.check_refusal({"rnu"}, 2, "rnu");
  workspace.check_refusal({"run"}, 2, "tenloom run --help");
  workspace.check_refusal({"run", "f.ten", "--fast"}, 2, "--fast");
  workspace.check_refusal({"run", "f.ten", "-o"}, 2, "--output");
  workspace.check_refusal({"run", "f.ten", "--backend", "gpu"}, 2, "gpu");
  workspace.check_refusal({"run", "f.ten", "--threads", "-1"}, 2, "--threads");
  workspace.check_refusal({"run", "f.ten", "x.npy", "--random"}, 2, "--random");
  workspace.check_refusal({"run", "f.ten", "--compare", "--backend", "reference"}, 2, "--compare");
  workspace.check_refusal({"run", "f.ten", "-o", "y.npy", "-o", "./y.npy"}, 2, "twice");
  for (const char* dimension : {"n", "n=", "=3", "n=-1", "n=1e3", "n=99999999999999999999"})
    workspace.check_refusal({"bench", "f.ten", "--dim", dimension}, 2, "n=100");
  workspace.check_refusal({"emit", "f.ten"}, 2, "--to");
  workspace.check_refusal({"emit", "f.ten", "--to", "fortran"}, 2, "fortran");
  workspace.check_refusal({"emit", "f.ten", "--to", "object"}, 2, "need -o");
  workspace.check_refusal({"emit", "f.ten", "--to", "shared"}, 2, "need -o");
  workspace.check_refusal({"emit", "f.ten", "--to", "cpp", "--depfile", "f.d"}, 2, "--output");
  workspace.check_refusal({"emit", "f.ten", "--to", "dot", "--fn", "f", "--fn", "g"}, 2, "one --fn");
}

TEST_CASE("a mistake exits with 1, and starts with its place or else the command's name") {
  const Workspace workspace;
  workspace.check_refusal({"run", "absent.ten"}, 1, "tenloom: error: cannot read absent.ten");
  workspace.write("typo.ten", "def f(x: f32[3]) -> y {\n  y[i: 3] = z[i]\n}");
  const Outcome outcome = workspace.run({"run", "typo.ten", "--random"});
  CHECK(outcome.status == 1);
  CHECK(outcome.errors.starts_with("typo.ten:2:13: error: "));
}

TEST_CASE("a closed pipe is an error, not a signal") {
  const Outcome outcome = Workspace().run({"--help"}, [] {
    int ends[2];
    if (pipe(ends) != 0) return;
    close(ends[0]);
    dup2(ends[1], STDOUT_FILENO);
  });
  CHECK(outcome.status == 1);
  CHECK(contains(outcome.errors, "cannot write to standard output"));
}

TEST_CASE("running out of room is an error that leaves the old file") {
  const Workspace workspace;
  workspace.write("ramp.ten", ramp);
  workspace.write("y.npy", "old");
  if (testing::has_thread_sanitizer) return;  // It maps a file of its own as it starts.
  const Outcome outcome = workspace.run({"run", "ramp.ten", "--random", "--dim", "n=30", "-o", "y.npy"}, [] {
    const rlimit bytes = {1000, 1000};
    setrlimit(RLIMIT_FSIZE, &bytes);
  });
  CHECK(outcome.status == 1);
  CHECK(contains(outcome.errors, "cannot write y.npy"));
  CHECK(workspace.read("y.npy") == "old");
}

TEST_CASE("running out of memory is an error") {
  const Workspace workspace;
  workspace.write("ramp.ten", ramp);
  workspace.check_refusal({"run", "ramp.ten", "--random", "--dim", "n=30000000"}, 1, "cannot allocate");
}

}  // namespace
}  // namespace tenloom::cli_tests
