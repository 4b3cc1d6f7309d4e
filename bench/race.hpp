#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "bench/row.hpp"
#include "bench/timing.hpp"

namespace tenloom::bench {

struct RaceOptions {
  int threads;
  int rounds = 5;
  /// Whether generated C++ takes part.
  bool cpp = true;
};

struct Result {
  Row row;
  Seconds jit;
  std::optional<Seconds> cpp;
  /// The fastest of the peers.
  std::string peer_name;
  Seconds peer;
  /// From the Program to a callable kernel, with the JIT: the median of three builds.
  Seconds compile;
  /// The same for the fastest peer, if that is a compiler.
  std::optional<Seconds> peer_compile;
  std::int64_t scratch_bytes;
};

/// Compiles the row, checks every contestant's result against the first peer's, and times them. Throws if one differs.
Result race(const Row& row, const RaceOptions& options);

}  // namespace tenloom::bench
