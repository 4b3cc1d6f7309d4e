#include "runtime/target.hpp"

#include "tests/runtime/helpers.hpp"

namespace tenloom::runtime_tests {
namespace {

TEST_CASE("targets are found by name") {
  for (const Target& target : all_targets()) CHECK(&target_named(target.name) == &target);
  CHECK(runs_here(target_named("native")));
  CHECK(runs_here(target_named("generic")));
  CHECK(runs_here(target_named("avx2")) + runs_here(target_named("neon")) <= 1);
  CHECK(refusal([] { target_named("sse"); }) == "there is no target named \"sse\"");
}

TEST_CASE("each target's tile leaves registers for its operands") {
  for (const Target& target : all_targets()) {
    CHECK((target.tile_rows + 1) * target.tile_vectors < target.vector_registers);
  }
}

}  // namespace
}  // namespace tenloom::runtime_tests
