// Exits with 0; with 1 if a row failed, by giving a wrong result or otherwise; or with 2 for wrong usage.

#include <exception>

#include <fmt/core.h>

#include "bench/command_line.hpp"
#include "bench/halide.hpp"
#include "bench/machine.hpp"
#include "bench/onednn.hpp"
#include "bench/openblas.hpp"
#include "bench/peak.hpp"
#include "bench/report.hpp"
#include "bench/sleef.hpp"

namespace tenloom::bench {
namespace {

/// Goes on past a row that fails, and returns whether none did.
bool run_rows(const Request& request) {
  const int threads = request.options.threads;
  fmt::print("{}\n{}\n{}\n{}\n", start_openblas(threads), start_onednn(threads), start_halide(threads),
             describe_sleef());
  const double peak_flops = measure_peak_flops(threads);
  fmt::print("{}, threads: {}, FMA peak: {:.0f} GFLOP/s in f32\n", cpu_name(), threads, peak_flops / 1e9);

  print_heading();
  std::vector<Result> results;
  for (const Row& row : request.rows) {
    try {
      results.push_back(race(row, request.options));
      print_result(results.back(), peak_flops);
    } catch (const std::exception& error) {
      fmt::print(stderr, "{}: error: {}\n", row.name, error.what());
    }
  }
  print_means(results);
  return results.size() == request.rows.size();
}

int run(std::span<char* const> arguments) {
  Request request;
  try {
    request = parse_command_line(arguments);
  } catch (const Error& error) {
    fmt::print(stderr, "tenloom_bench: {}\n\n{}", error.what(), usage);
    return 2;
  }
  if (!request.help) return run_rows(request) ? 0 : 1;
  fmt::print("{}", usage);
  return 0;
}

}  // namespace
}  // namespace tenloom::bench

int main(int count, char** arguments) {
  try {
    tenloom::bench::restart_without_openblas_overrides(arguments);
    return tenloom::bench::run({arguments + 1, arguments + count});
  } catch (const std::exception& error) {
    fmt::print(stderr, "tenloom_bench: {}\n", error.what());
    return 1;
  }
}
