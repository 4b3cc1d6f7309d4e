#include "bench/race.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/core.h>

#include "bench/arrays.hpp"

namespace tenloom::bench {
namespace {

Contestant contestant_of(const std::string& name, const Kernel& kernel, const Problem& problem) {
  const std::vector<Array> outputs{problem.peers.front().output.clone()};
  return {name, outputs.front(), [kernel, inputs = problem.inputs, outputs] { kernel.into(inputs, outputs); }};
}

double tolerance_for(DType type) {
  if (type == f64) return 1e-12;
  return type == f32 ? 5e-5 : 0;
}

void check_results(std::span<const Contestant> contestants) {
  const Contestant& standard = contestants.front();
  const double tolerance = tolerance_for(standard.output.dtype());
  for (const Contestant& contestant : contestants) {
    // All ones is a NaN or the largest integer, which shows up any element that is not written.
    std::memset(contestant.output.mutable_data(), 0xFF, contestant.output.bytes());
    contestant.run();
    const double error = relative_error(contestant.output, standard.output);
    if (error > tolerance)
      throw Error(fmt::format("{} differs from {} by {:.2g} of the largest value, and {:g} is allowed", contestant.name,
                              standard.name, error, tolerance));
  }
}

Seconds median_of_three(const std::function<void()>& call) {
  return median({time_once(call), time_once(call), time_once(call)});
}

Seconds time_compilation(const Program& program, const Options& options) {
  std::vector<Kernel> kernels;  // Kept so that unloading them is not timed.
  Options afresh = options;
  afresh.cache = false;
  return median_of_three([&] { kernels.push_back(jit(program, afresh)); });
}

}  // namespace

Result race(const Row& row, const RaceOptions& options) {
  const Problem problem = row.prepare();
  const int threads = row.is_serial ? 1 : options.threads;
  const Options jit_options{.threads = threads};
  const Kernel kernel = jit(problem.program, jit_options);

  std::vector<Contestant> contestants = problem.peers;
  contestants.push_back(contestant_of("the JIT", kernel, problem));
  if (options.cpp) {
    const Kernel generated = jit(problem.program, {.backend = Backend::cpp, .threads = threads});
    contestants.push_back(contestant_of("generated C++", generated, problem));
  }
  check_results(contestants);

  const std::vector<Seconds> times = time_in_turn(contestants, options.rounds);
  const auto peers_end = times.begin() + std::ssize(problem.peers);
  const auto best_peer = std::min_element(times.begin(), peers_end);
  const Contestant& peer = contestants[best_peer - times.begin()];
  return {.row = row,
          .jit = *peers_end,
          .cpp = options.cpp ? std::optional(times.back()) : std::nullopt,
          .peer_name = peer.name,
          .peer = *best_peer,
          .compile = time_compilation(problem.program, jit_options),
          .peer_compile = peer.compile ? std::optional(median_of_three(peer.compile)) : std::nullopt,
          .scratch_bytes = kernel.scratch_bytes(problem.inputs)};
}

}  // namespace tenloom::bench
