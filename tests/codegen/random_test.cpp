// Random programs, under random schedules and under the automatic one. `./dev fuzz` runs more of them.

#include <doctest/doctest.h>

#include "tests/support/harness.hpp"
#include "tests/support/trials.hpp"

namespace tenloom::testing {
namespace {

TEST_CASE("a schedule that is accepted gives the reference's answer through both back ends, and is proved safe") {
  constexpr int count = 500;
  int accepted = 0;
  int proved = 0;
  for (int seed = 0; seed < count; ++seed) {
    const Trial trial = make_trial(seed, 30);
    const Judgement judgement = judge(trial);
    INFO("seed ", seed, "\n", to_text(trial));
    CHECK(judgement.fault == "");
    accepted += judgement.accepted ? 1 : 0;
    proved += judgement.is_proved ? 1 : 0;
  }
  CHECK(accepted >= count * 9 / 10);
  // The rest of the third that is checked are refused, or have indices that are far from affine.
  CHECK(proved >= count / 3 * 95 / 100);
}

TEST_CASE("the random schedules use every primitive") {
  std::string all;
  for (int seed = 0; seed < 1000; ++seed) all += make_trial(seed, 30).schedule;
  for (const char* primitive :
       {"split",      "fuse",        "reorder",          "parallel",     "vectorize",      "unroll",
        "compute_at", "store_at",    "store_root",       "compute_with", "compute_inline", "compute_root",
        "cache_read", "cache_write", "transform_layout", "prefetch",     "stream",         "tensorize",
        "rfactor",    "auto_rest",   "accumulate",       "partition"}) {
    INFO(primitive);
    CHECK(occurrences(all, std::string(primitive) + "(") >= 5);
  }
}

TEST_CASE("a failure shrinks to what it needs") {
  const auto fails = [](const Trial& trial) {
    return occurrences(trial.function, "argmin") > 0 && occurrences(trial.schedule, "vectorize") > 0;
  };
  int seed = 0;
  while (!fails(make_trial(seed, 30)) || to_text(make_trial(seed, 30)).size() < 1500) ++seed;
  const Trial small = shrink(make_trial(seed, 30), fails);
  INFO(to_text(small));
  CHECK(fails(small));
  CHECK(to_text(small).size() < 500);
}

}  // namespace
}  // namespace tenloom::testing
