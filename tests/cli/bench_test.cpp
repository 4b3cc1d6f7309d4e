#include <nlohmann/json.hpp>

#include "tests/cli/workspace.hpp"

namespace tenloom::cli_tests {
namespace {

struct Mirror : Workspace {
  Mirror() {
    write("f.ten", R"(
      def mirror(x: f32[n]) -> y { square[i: n] = x[i] * x[i]; y[i: n] = square[i] - square[n - 1 - i] }
      schedule mirror {})");
  }
};

TEST_CASE_FIXTURE(Mirror, "bench gives its figures as JSON") {
  const auto figures = nlohmann::json::parse(output_of({"bench", "f.ten", "--random", "--dim", "n=100", "--threads",
                                                        "3", "--target", "generic", "--json", "--no-cache"}));
  CHECK(figures.at("function").get<std::string>() == "mirror");
  CHECK(figures.at("run_ms").get<double>() > 0);
  CHECK(figures.at("compile_ms").get<double>() > figures.at("run_ms").get<double>());
  CHECK(figures.at("threads").get<int>() == 3);
  CHECK(figures.at("target").get<std::string>() == "generic");
  CHECK(figures.at("scratch_bytes").get<int>() >= 400);
}

TEST_CASE_FIXTURE(Mirror, "bench gives its figures as text, and can time the reference") {
  const std::string text = output_of({"bench", "f.ten", "--random", "--dim", "n=100", "--backend", "reference"});
  CHECK(text.starts_with("function       mirror\ncompile_ms     0\nrun_ms         "));
  CHECK(text.ends_with("threads        1\ntarget         reference\nscratch_bytes  0\n"));
}

}  // namespace
}  // namespace tenloom::cli_tests
