#include "tests/support/harness.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "edsl/graph.hpp"
#include "runtime/target.hpp"
#include "tests/support/arrays.hpp"
#include "tests/support/guarded.hpp"

namespace tenloom::testing {
namespace {

/// With five threads, an output that may overwrite an input does.
std::vector<Array> run_guarded(const Kernel& kernel, const Function& function, const std::vector<Array>& inputs,
                               const std::vector<Array>& like, CallOptions options) {
  const Edge edge = options.threads == 2 ? Edge::start : Edge::end;
  std::vector<Array> guarded;
  guarded.reserve(inputs.size());
  for (const Array& input : inputs) guarded.push_back(guarded_input(input, edge));
  std::vector<Array> outputs;
  outputs.reserve(like.size());
  for (const Array& output : like)
    outputs.push_back(guarded_output(output.dtype(), {output.shape().begin(), output.shape().end()}, edge));
  for (const auto& [output, input] : function.graph().overwrites) {
    if (options.threads == 5) guarded[input] = outputs[output] = inputs[input].clone();
  }
  const Array scratch = guarded_output(u8, {kernel.scratch_bytes(guarded, options)}, edge);
  options.scratch = std::as_writable_bytes(scratch.mutable_values<std::uint8_t>());
  kernel.into(guarded, outputs, options);
  return outputs;
}

}  // namespace

Harness::Harness(const Function& function, Backends backends, const std::string& target, bool is_strict)
    : Harness(function, auto_schedule(function, {.target = target, .strict = is_strict}), backends, target) {}

Harness::Harness(const Schedule& schedule, Backends backends, const std::string& target)
    : Harness(schedule.function(), schedule, backends, target) {}

Harness::Harness(Function function, const Schedule& schedule, Backends backends, const std::string& target)
    : function_(std::move(function)), kernels_{jit(schedule, {.target = target})} {
  if (backends == Backends::both) kernels_.push_back(jit(schedule, {.backend = Backend::cpp, .target = target}));
}

std::string Harness::fault(const std::vector<Array>& inputs, double tolerance,
                           const std::vector<DimensionValue>& dimensions) const {
  std::vector<Array> expected = evaluate(function_, inputs, dimensions);
  for (std::size_t backend = 0; backend < kernels_.size(); ++backend) {
    for (const int threads : {1, 2, 5}) {
      const std::vector<Array> got = run_guarded(kernels_[backend], function_, inputs, expected, {threads, dimensions});
      for (std::size_t output = 0; output < got.size(); ++output) {
        const std::string difference = first_difference(got[output], expected[output], tolerance);
        if (difference.empty()) continue;
        return fmt::format("{}, {} threads, output {} ({}): {}", backend == 0 ? "llvm" : "cpp", threads, output,
                           function_.outputs()[output].name(), difference);
      }
      expected = got;
      tolerance = 0;
    }
  }
  return "";
}

std::string Harness::fault_at(const std::vector<DimensionValue>& dimensions) const {
  std::vector<Array> whole;
  std::vector<Array> rounding;
  for (const TenExpr& input : function_.inputs()) {
    whole.push_back(whole_numbers(input.dtype(), shape_at(input, dimensions), whole.size()));
    rounding.push_back(random_values(input.dtype(), shape_at(input, dimensions), whole.size()));
  }
  // Zeros of either sign count as equal, since a sum's order may change.
  const std::string exact = fault(whole, 1e-300, dimensions);
  return exact.empty() ? fault(rounding, 2e-5, dimensions) : exact;
}

std::vector<std::int64_t> shape_at(const TenExpr& tensor, const std::vector<DimensionValue>& dimensions) {
  std::vector<std::int64_t> shape;
  for (const DimExpr& extent : tensor.shape()) {
    Index size = extent.index();
    for (const auto& [name, value] : dimensions) size = substitute(size, Var::dimension(name), value);
    shape.push_back(size.as_constant().value_or(-1));
  }
  return shape;
}

std::vector<std::string> runnable_targets() {
  std::vector<std::string> names;
  for (const Target& target : all_targets()) {
    if (runs_here(target)) names.emplace_back(target.name);
  }
  return names;
}

int occurrences(const std::string& text, const std::string& part) {
  int count = 0;
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

}  // namespace tenloom::testing
