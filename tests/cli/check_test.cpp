#include "tests/cli/workspace.hpp"

namespace tenloom::cli_tests {
namespace {

TEST_CASE("check prints the signature and an answer for each property") {
  const Workspace work;
  work.write("f.ten",
             "def copy(x: f32[n]) -> y { y = x + 0 }\ndef take(x: f32[m], at: i32[n]) -> y { y[i: n] = x[at[i]] }");
  CHECK(work.output_of({"check", "f.ten"}) == R"(take(x: f32[m], at: i32[n]) -> y: f32[n]
every access is in bounds: checked at run time
  a call fails if y reads x out of bounds
parallel iterations do not conflict: proved
inputs and constants are never written: proved
nothing is read or returned unwritten: proved
stages that move data follow their definitions: proved
)");
  CHECK(contains(work.output_of({"check", "f.ten", "--fn", "copy", "--target", "neon"}), "in bounds: proved"));
  CHECK(contains(work.output_of({"check", "f.ten", "--operations", "10"}), "in bounds: unknown"));
  work.check_refusal({"check", "f.ten", "--dim", "k=1"}, 1, "take has no dimension named k");
  work.check_refusal({"check", "f.ten", "--operations", "0"}, 2, "--operations");
  work.write("bad.ten", "def f(x: f32[3], y: i32[3]) -> z { z = x + y }");
  work.check_refusal({"check", "bad.ten"}, 1, "bad.ten:1:");
}

}  // namespace
}  // namespace tenloom::cli_tests
