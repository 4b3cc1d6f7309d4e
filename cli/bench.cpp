#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <chrono>

#include <tenloom/tenloom.hpp>

#include "cli/inputs.hpp"
#include "cli/output.hpp"
#include "cli/requests.hpp"

namespace tenloom::cli {
namespace {

using namespace std::chrono_literals;
using Milliseconds = std::chrono::duration<double, std::milli>;

constexpr int builds = 3;
constexpr std::size_t least_samples = 5;
/// Calls are timed in batches at least this long, next to which reading the clock costs nothing.
constexpr Milliseconds batch_time = 50us;

struct Figures {
  Milliseconds compile{};
  Milliseconds run{};
  std::int64_t threads = 1;
  std::string target = "reference";
  std::int64_t scratch_bytes = 0;
};

template <class Action>
Milliseconds time_of(const Action& action, std::int64_t repeats = 1) {
  const auto start = std::chrono::steady_clock::now();
  for (std::int64_t i = 0; i < repeats; ++i) action();
  return std::chrono::steady_clock::now() - start;
}

Milliseconds median(std::vector<Milliseconds> times) {
  const auto middle = times.begin() + std::ssize(times) / 2;
  std::ranges::nth_element(times, middle);
  return *middle;
}

template <class Call>
Milliseconds median_warm_call(Milliseconds budget, const Call& call) {
  const Milliseconds warming_time = budget / 10;
  Milliseconds fastest = Milliseconds::max();
  for (Milliseconds spent{}; spent < warming_time;) {
    const Milliseconds time = time_of(call);
    fastest = std::min(fastest, time);
    spent += time;
  }
  const auto batch = static_cast<std::int64_t>(batch_time / std::max<Milliseconds>(fastest, 1ns)) + 1;
  std::vector<Milliseconds> samples;
  for (Milliseconds spent{}; spent < budget - warming_time || samples.size() < least_samples; spent += samples.back())
    samples.push_back(time_of(call, batch));
  return median(std::move(samples)) / batch;
}

Figures measure(const Invocation& invocation, const Program& program, ArraySpan inputs, Milliseconds budget) {
  if (invocation.reference) {
    return {.run = median_warm_call(budget, [&] { evaluate(program.function(), inputs, invocation.dimensions); })};
  }
  const Options& options = invocation.options;
  std::vector<Kernel> kernels;  // All are kept, so that no build's time includes unloading another.
  std::vector<Milliseconds> build_times;
  for (int i = 0; i < builds; ++i) build_times.push_back(time_of([&] { kernels.push_back(jit(program, options)); }));

  const Kernel& kernel = kernels.back();
  const CallOptions call_options{.dimensions = invocation.dimensions};
  const std::vector<Array> outputs = kernel.run(inputs, call_options);
  return {.compile = median(build_times),
          .run = median_warm_call(budget, [&] { kernel.into(inputs, outputs, call_options); }),
          .threads = resolved(options).threads,
          .target = resolved(options).target,
          .scratch_bytes = kernel.scratch_bytes(inputs, call_options)};
}

/// A line for each figure.
std::string as_text(const nlohmann::ordered_json& report) {
  std::string text;
  for (const auto& [name, value] : report.items()) {
    const std::string shown = value.is_number_float() ? fmt::format("{:.5g}", value.get<double>())
                              : value.is_string()     ? value.get<std::string>()
                                                      : value.dump();
    text += fmt::format("{:15}{}\n", name, shown);
  }
  return text;
}

std::string as_table(const Profile& profile) {
  std::string text =
      fmt::format("\n{:>10}{:>10}{:>9}{:>8}{:>9}  stages\n", "ms", "GFLOP/s", "of peak", "GB/s", "of copy");
  for (const GroupProfile& group : profile.groups) {
    text += fmt::format("{:10.4f}{:10.1f}{:8.0f}%{:8.1f}{:8.0f}%  {}\n", group.milliseconds, group.gflops(),
                        100 * group.gflops() / profile.peak_gflops, group.gbps(),
                        100 * group.gbps() / profile.copy_gbps, fmt::join(group.stages, ", "));
    for (const std::string& note : group.notes) text += fmt::format("{:48}{}\n", "", note);
  }
  text += fmt::format("\n{:>10}  step of a build\n", "ms");
  for (const auto& [name, milliseconds] : profile.build) text += fmt::format("{:10.2f}  {}\n", milliseconds, name);
  return text;
}

}  // namespace

void perform(const BenchRequest& request) {
  const Invocation& invocation = request.invocation;
  const Module module = load_module(invocation.file);
  const Program& program = invocation.program_in(module);
  if (request.profile && (invocation.reference || invocation.options.backend != Backend::llvm))
    throw Error("--profile needs the backend llvm");
  const std::vector<Array> inputs = gather_inputs(invocation, program.function());
  const Figures figures = measure(invocation, program, inputs, request.seconds * 1s);
  nlohmann::ordered_json report = {{"function", program.function().name()},
                                   {"compile_ms", figures.compile.count()},
                                   {"run_ms", figures.run.count()},
                                   {"threads", figures.threads},
                                   {"target", figures.target},
                                   {"scratch_bytes", figures.scratch_bytes}};
  if (!request.profile) return print(request.json ? report.dump() + "\n" : as_text(report));
  const Profile found = profile(program, inputs, invocation.options, invocation.dimensions);
  report["peak_gflops"] = found.peak_gflops;
  report["copy_gbps"] = found.copy_gbps;
  if (!request.json) return print(as_text(report) + as_table(found));
  for (const GroupProfile& group : found.groups) {
    report["groups"].push_back({{"stages", group.stages},
                                {"run_ms", group.milliseconds},
                                {"gflops", group.gflops()},
                                {"gbps", group.gbps()},
                                {"notes", group.notes}});
  }
  for (const auto& [name, milliseconds] : found.build) report["build_ms"][name] = milliseconds;
  print(report.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n");
}

}  // namespace tenloom::cli
