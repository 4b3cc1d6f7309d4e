#include <tenloom/edsl/evaluate.hpp>

#include <fmt/format.h>

#include <unordered_map>

#include <tenloom/runtime/error.hpp>

#include "edsl/graph.hpp"
#include "edsl/read_safety.hpp"
#include "edsl/reference/interpreter.hpp"
#include "edsl/traverse.hpp"
#include "runtime/arguments.hpp"
#include "runtime/embedded/float_mode.hpp"

namespace tenloom::reference {
namespace {

/// Row `row` of a contiguous array, in the same memory.
Array row_of(const Array& array, std::int64_t row) {
  const std::int64_t bytes = array.bytes() / array.shape()[0];
  return Array::view(array.dtype(), {array.shape().begin() + 1, array.shape().end()},
                     static_cast<const void*>(static_cast<const char*>(array.data()) + row * bytes),
                     std::make_shared<Array>(array));
}

void set_row(const Array& array, std::int64_t row, const Array& values) {
  std::copy_n(static_cast<const char*>(values.data()), values.bytes(),
              static_cast<char*>(array.mutable_data()) + row * values.bytes());
}

/// An element of an array of integers or bools; the greatest `i64` for one that is beyond it.
std::int64_t integer_at(const Array& array, std::int64_t offset) {
  if (array.dtype() == boolean) return static_cast<const std::uint8_t*>(array.data())[offset] != 0;
  if (array.dtype() == u64)
    return static_cast<std::int64_t>(std::min<std::uint64_t>(array.values<std::uint64_t>()[offset], INT64_MAX));
  return visit_dtype(array.dtype(), [&]<class T>(T) { return static_cast<std::int64_t>(array.values<T>()[offset]); });
}

template <class T>
T combined(Op op, T old, T value) {
  using Wrapping = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;
  if (op == Op::add) return static_cast<T>(static_cast<Wrapping>(old) + static_cast<Wrapping>(value));
  if (op == Op::mul) return static_cast<T>(static_cast<Wrapping>(old) * static_cast<Wrapping>(value));
  return (op == Op::min ? old < value : value < old) || old != old ? old : value;  // NOLINT(misc-redundant-expression)
}

/// One call of a function: its stages in order, each kept until the last that reads it is done.
class Evaluation {
 public:
  Evaluation(const Function& function, std::span<const Array> inputs, std::span<const DimensionValue> dimensions)
      : graph_(function.graph()),
        signature_(signature_of(function)),
        dimensions_(infer_dimensions(signature_, inputs, dimensions)) {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      values_[graph_.inputs[i].node().get()].arrays = {inputs[i].contiguous()};
    }
    for (const TenExpr& output : graph_.outputs) ++values_[output.node().get()].uses_left;
    for (const TenExpr& tensor : graph_.tensors) {
      if (const auto* array = tensor->as<Array>()) values_[tensor.node().get()].arrays = {*array};
      if (tensor->is_computed()) members_[tensor->region()].push_back(tensor);
      for (const TenExpr& producer : producers_of(*tensor.node())) ++values_[producer.node().get()].uses_left;
    }
  }

  std::vector<Array> run() && {
    for (const TenExpr& tensor : members_[0]) {
      run_node(tensor);
      for (const TenExpr& producer : producers_of(*tensor.node())) {
        if (--values_[producer.node().get()].uses_left == 0) values_.erase(producer.node().get());
      }
    }
    std::vector<Array> outputs;
    // What a loop or a branch gives may be an array that it was given.
    for (const TenExpr& output : graph_.outputs)
      outputs.push_back(output->as<Control>() ? array_of(output).clone() : array_of(output));
    return outputs;
  }

 private:
  struct Value {
    std::vector<Array> arrays;  ///< One for each tensor of a node.
    std::size_t uses_left = 0;
  };

  Array array_of(const TenExpr& tensor) const { return values_.at(tensor.node().get()).arrays[tensor.component()]; }

  std::int64_t value_of(const Index& index) const {
    const Size size = to_size(index, graph_.dimensions);
    if (const std::optional<std::int64_t> value = size.evaluate(dimensions_)) return *value;
    refuse(fmt::format("the size {} overflows 64 bits", size.text));
  }

  Array allocate(const TenExpr& tensor) const {
    std::vector<std::int64_t> shape;
    for (const DimExpr& extent : tensor.shape()) shape.push_back(value_of(extent.index()));
    try {
      return Array::uninitialized(tensor.dtype(), shape);
    } catch (const Error& error) {
      refuse(fmt::format("stage {}: {}", graph_.name_of(tensor), error.message()));
    }
  }

  std::vector<Array> arrays_of(std::span<const TenExpr> tensors) const {
    std::vector<Array> arrays;
    for (const TenExpr& tensor : tensors) arrays.push_back(array_of(tensor));
    return arrays;
  }

  void run_node(const TenExpr& tensor) {
    std::vector<Array> arrays = tensor->as<Compute>()   ? run_stage(tensor, *tensor->as<Compute>())
                                : tensor->as<Scatter>() ? std::vector{run_scatter(tensor, *tensor->as<Scatter>())}
                                                        : run_control(tensor, *tensor->as<Control>());
    values_[tensor.node().get()].arrays = std::move(arrays);
  }

  std::vector<Array> run_stage(const TenExpr& stage, const Compute& definition) const {
    std::vector<Array> arrays;
    for (const TenExpr& tensor : components_of(stage)) arrays.push_back(allocate(tensor));
    const Program program =
        make_program(definition, {.value_of = [this](const Index& size) { return value_of(size); },
                                  .array_of = [this](const TenExpr& tensor) { return array_of(tensor); }});
    if (const Stray stray = interpret(program, arrays))
      fail(describe_stray_read(graph_.name_of(stage), *stray.tensor, stray.axis), stray.index);
    return arrays;
  }

  Array run_scatter(const TenExpr& tensor, const Scatter& scatter) const {
    Array result = array_of(scatter.base).clone();
    const std::vector<Array> indices = arrays_of(scatter.indices);
    const Array values = array_of(scatter.values);
    for (std::int64_t place = 0; place < indices[0].size(); ++place) {
      std::int64_t row = 0;
      for (int axis = 0; axis < std::ssize(indices) && row >= 0; ++axis) {
        const std::int64_t index = integer_at(indices[axis], place);
        row = index >= 0 && index < result.shape()[axis] ? row * result.shape()[axis] + index : -1;
        if (row < 0 && !scatter.drops) fail(describe_stray_write(graph_.name_of(tensor), tensor, axis), index);
      }
      const std::int64_t length = values.size() / indices[0].size();
      visit_dtype(result.dtype(), [&]<class T>(T) {
        for (std::int64_t i = 0; i < length && row >= 0; ++i) {
          T& element = result.mutable_values<T>()[row * length + i];
          const T value = values.values<T>()[place * length + i];
          element = scatter.combine ? combined(*scatter.combine, element, value) : value;
        }
      });
    }
    return result;
  }

  std::vector<Array> run_region(const Region& region, std::span<const Array> arguments) {
    for (std::size_t i = 0; i < arguments.size(); ++i)
      values_[region.parameters[i].node().get()].arrays = {arguments[i]};
    for (const TenExpr& tensor : members_[region.id]) run_node(tensor);
    return arrays_of(region.results);
  }

  std::vector<Array> run_control(const TenExpr& tensor, const Control& control) {
    std::vector<Array> operands = arrays_of(control.operands);
    if (control.kind == Control::Kind::scan) return run_scan(tensor, control, operands);
    if (control.kind == Control::Kind::choice) {
      const auto branch = std::clamp<std::int64_t>(integer_at(operands[0], 0), 0, std::ssize(control.regions) - 1);
      return run_region(control.regions[branch], std::span(operands).subspan(1));
    }
    while (integer_at(operands[0], 0) != 0) operands = run_region(control.regions[0], operands);
    return operands;
  }

  std::vector<Array> run_scan(const TenExpr& tensor, const Control& control, std::span<const Array> operands) {
    const auto carries = static_cast<std::ptrdiff_t>(control.carries);
    std::vector<Array> results(operands.begin(), operands.begin() + carries);
    for (auto stacked = static_cast<int>(carries); stacked < std::ssize(tensor->types); ++stacked)
      results.push_back(allocate(TenExpr(tensor.node(), stacked)));
    const std::int64_t length = value_of(control.length);
    for (std::int64_t step = 0; step < length; ++step) {
      const std::int64_t row = control.reverse ? length - 1 - step : step;
      std::vector<Array> arguments(results.begin(), results.begin() + carries);
      for (const Array& sequence : operands.subspan(carries)) arguments.push_back(row_of(sequence, row));
      std::vector<Array> next = run_region(control.regions[0], arguments);
      next.insert(next.end(), arguments.begin(), arguments.begin() + carries);
      std::copy_n(next.begin(), carries, results.begin());
      for (std::size_t i = control.carries; i < next.size(); ++i) set_row(results[i], row, next[i]);
    }
    return results;
  }

  [[noreturn]] void fail(const std::string& stray, std::int64_t index) const {
    throw Error(fmt::format("{} failed: {} {}{}", graph_.name, stray, index, when_dimensions(signature_, dimensions_)));
  }

  [[noreturn]] void refuse(const std::string& reason) const {
    refuse_call(signature_, reason + when_dimensions(signature_, dimensions_));
  }

  const Graph& graph_;
  Signature signature_;
  std::vector<std::int64_t> dimensions_;
  std::unordered_map<const TensorNode*, Value> values_;
  std::unordered_map<RegionId, std::vector<TenExpr>> members_;
};

}  // namespace
}  // namespace tenloom::reference

namespace tenloom {

std::vector<Array> evaluate(const Function& function, ArraySpan inputs, const std::vector<DimensionValue>& dimensions) {
  const embedded::DefaultFloatMode float_mode;
  return reference::Evaluation(function, inputs, dimensions).run();
}

}  // namespace tenloom
