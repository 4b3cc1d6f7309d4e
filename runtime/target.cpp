#include "runtime/target.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include <fmt/format.h>

#include <tenloom/runtime/error.hpp>

#include "runtime/routines/table.hpp"

namespace tenloom {
namespace {

constexpr std::int64_t kibibyte = 1024;

// Cache sizes are typical, not measured: a schedule, and so a result's bits, must depend on the target alone.
constexpr auto targets = std::to_array<Target>({
    // name, architecture, features, vector bytes, registers, FMA, tile rows, tile vectors, L1, L2
    {"avx512", "x86_64", "avx512f,avx512vl,avx512bw,avx512dq,avx2,fma", 64, 32, true, 6, 4, 32 * kibibyte,
     1024 * kibibyte},
    {"avx2", "x86_64", "avx2,fma", 32, 16, true, 6, 2, 32 * kibibyte, 512 * kibibyte},
    {"neon", "aarch64", "", 16, 32, true, 6, 4, 64 * kibibyte, 1024 * kibibyte},
    {"generic", "", "", 16, 16, false, 4, 2, 32 * kibibyte, 256 * kibibyte},
});

}  // namespace

std::span<const Target> all_targets() { return targets; }

const Target& target_named(std::string_view name) {
  if (name == "native") return *std::ranges::find_if(targets, runs_here);
  std::vector<std::string_view> names;
  for (const Target& target : targets) {
    if (target.name == name) return target;
    names.push_back(target.name);
  }
  throw Error(fmt::format("there is no target named \"{}\"", name),
              fmt::format("the targets are native, {}", fmt::join(names, ", ")));
}

// Each is in a source of runtime/routines/, and only on its own architecture.
extern const RoutineTable avx512_routines, avx2_routines, neon_routines, generic_routines;

const RoutineTable& table_of(const Target& target) {
#if defined(__x86_64__)
  if (target.name == "avx512") return avx512_routines;
  if (target.name == "avx2") return avx2_routines;
#elif defined(__aarch64__)
  if (target.name == "neon") return neon_routines;
#endif
  if (target.architecture.empty()) return generic_routines;
  throw Error(fmt::format("target {} is for {}, which this machine is not", target.name, target.architecture));
}

bool runs_here(const Target& target) {
#if defined(__x86_64__)
  __builtin_cpu_init();  // This may run before the constructor that would do it.
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  if (target.name == "avx2") return avx2;
  if (target.name == "avx512") {
    return avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
           __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
  }
#elif defined(__aarch64__)
  if (target.architecture == "aarch64") return true;
#endif
  return target.architecture.empty();
}

}  // namespace tenloom
