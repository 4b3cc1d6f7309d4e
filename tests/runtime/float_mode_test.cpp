#include "runtime/embedded/float_mode.hpp"

#include <limits>

#include <doctest/doctest.h>

namespace tenloom::embedded {
namespace {

#if defined(__x86_64__) || defined(__aarch64__)

void flush_subnormals_to_zero() {
#if defined(__x86_64__)
  __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);
#else
  __asm__ volatile("msr fpcr, %0" : : "r"(std::uint64_t{1} << 24));
#endif
}

bool keeps_subnormals() {
  const volatile float smallest_normal = std::numeric_limits<float>::min();
  const volatile float half = smallest_normal / 2;
  const volatile bool kept = half != 0;
  return kept;
}

TEST_CASE("flush-to-zero is off while a DefaultFloatMode lives") {
  std::fenv_t original;
  std::fegetenv(&original);
  flush_subnormals_to_zero();
  {
    const DefaultFloatMode mode;
    CHECK(keeps_subnormals());
  }
  CHECK_FALSE(keeps_subnormals());
  std::fesetenv(&original);
}

#endif

}  // namespace
}  // namespace tenloom::embedded
