#include "bench/report.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>

#include <fmt/format.h>

namespace tenloom::bench {
namespace {

constexpr std::string_view columns =
    "{:<40} {:>8} {:>8} {:>5}  {:<12} {:>8} {:>8} {:>8}  {:>8} {:>7}  {:>10} {:>8} {:>8}  {:>13}\n";

std::string milliseconds(Seconds time) { return fmt::format("{:.4g}", time.count() * 1e3); }
std::string ratio(double value) { return fmt::format("{:.2f}x", value); }

std::string gigaflops(const Row& row, Seconds time) {
  return row.flops ? fmt::format("{:.1f}", *row.flops / time.count() / 1e9) : "-";
}

std::string share_of_peak(const Row& row, Seconds time, double peak_flops) {
  const double peak_for_type = peak_flops * size_of(f32) / size_of(row.type);
  return row.flops ? fmt::format("{:.0f}%", 100 * *row.flops / time.count() / peak_for_type) : "-";
}

bool contains(const std::vector<std::string>& families, const std::string& family) {
  return std::ranges::find(families, family) != families.end();
}

void print_mean(std::span<const Result> results, const std::vector<std::string>& families) {
  int count = 0;
  double log_against_peer = 0;
  double log_cpp_against_jit = 0;
  for (const Result& result : results) {
    if (!contains(families, result.row.family)) continue;
    ++count;
    log_against_peer += std::log(result.peer / result.jit);
    if (result.cpp) log_cpp_against_jit += std::log(result.jit / *result.cpp);
  }
  const std::string label = fmt::format("{}, mean of {}", fmt::join(families, " + "), count);
  fmt::print(columns, label, "", "", "", "", "", "", ratio(std::exp(log_against_peer / count)), "",
             results.front().cpp ? ratio(std::exp(log_cpp_against_jit / count)) : "-", "", "", "", "");
}

}  // namespace

void print_heading() {
  fmt::print("Ratios are of speed, so above 1 the first is faster. Means are geometric.\n\n");
  fmt::print(columns, "row", "JIT ms", "GFLOP/s", "peak", "best peer", "ms", "GFLOP/s", "JIT/peer", "C++ ms", "C++/JIT",
             "compile ms", "peer's", "JIT/peer", "scratch bytes");
  std::fflush(stdout);
}

void print_result(const Result& result, double peak_flops) {
  const Row& row = result.row;
  fmt::print(columns, row.name, milliseconds(result.jit), gigaflops(row, result.jit),
             share_of_peak(row, result.jit, peak_flops), result.peer_name, milliseconds(result.peer),
             gigaflops(row, result.peer), ratio(result.peer / result.jit), result.cpp ? milliseconds(*result.cpp) : "-",
             result.cpp ? ratio(result.jit / *result.cpp) : "-", milliseconds(result.compile),
             result.peer_compile ? milliseconds(*result.peer_compile) : "-",
             result.peer_compile ? ratio(*result.peer_compile / result.compile) : "-", result.scratch_bytes);
  std::fflush(stdout);
}

void print_means(std::span<const Result> results) {
  std::vector<std::string> families;
  for (const Result& result : results)
    if (!contains(families, result.row.family)) families.push_back(result.row.family);

  fmt::print("\n");
  for (const std::string& family : families) print_mean(results, {family});
  if (contains(families, "conv3x3") && contains(families, "conv")) print_mean(results, {"conv3x3", "conv"});
}

}  // namespace tenloom::bench
