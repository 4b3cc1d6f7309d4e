#include <tenloom/runtime/kernel.hpp>

#include <algorithm>
#include <optional>

#include <fmt/format.h>

#include <tenloom/runtime/error.hpp>

#include "runtime/arguments.hpp"
#include "runtime/compiled.hpp"
#include "runtime/embedded/cpus.hpp"
#include "runtime/embedded/float_mode.hpp"
#include "runtime/embedded/pool.hpp"
#include "runtime/embedded/scratch.hpp"
#include "runtime/entry_sizes.hpp"
#include "runtime/small_buffer.hpp"
#include "runtime/writes.hpp"

namespace tenloom {
namespace {

/// How much of a caller's scratch can be lost to aligning it.
constexpr std::int64_t alignment_slack = embedded::cache_line - 1;

/// How many values the entry takes after its buffers: the dimensions, then the strides.
std::size_t count_variables(const Signature& signature) {
  std::size_t count = signature.dimensions.size();
  for (const std::vector<Parameter>* parameters : {&signature.inputs, &signature.outputs}) {
    for (const Parameter& parameter : *parameters) count += stride_count(parameter);
  }
  return count;
}

/// Writes the strides that the entry takes for `arrays`, and returns their end. One that does not matter may be
/// anything in an Array, so it is passed as 0.
std::int64_t* write_strides(std::span<const Parameter> parameters, ArraySpan arrays, std::int64_t* next) {
  for (std::size_t position = 0; position < parameters.size(); ++position) {
    const Array& array = arrays[position];
    for (std::size_t axis = 0; axis < stride_count(parameters[position]); ++axis) {
      *next++ = array.size() > 0 && array.shape()[axis] > 1 ? array.strides()[axis] : 0;
    }
  }
  return next;
}

}  // namespace

/// What the copies of a Kernel share.
class Kernel::State {
 public:
  explicit State(Compiled compiled)
      : compiled_(std::move(compiled)),
        clues_(find_clues(signature())),
        variable_count_(count_variables(signature())) {}

  const Signature& signature() const { return compiled_.signature; }

  void bind(const Arguments& arguments, std::span<std::int64_t> dimensions) const {
    bind_arguments(signature(), clues_, arguments, dimensions);
  }

  std::int64_t count_workers(const CallOptions& options) const {
    const int threads = options.threads != 0 ? options.threads : compiled_.threads;
    if (threads < 0) refuse_call(signature(), fmt::format("it cannot run on {} threads", threads));
    return std::min(threads != 0 ? threads : embedded::default_workers(), embedded::max_workers);
  }

  /// Leaves room to add `alignment_slack`.
  std::int64_t arena_bytes(std::span<const std::int64_t> dimensions, std::int64_t workers) const {
    const std::int64_t shared = signature().shared_scratch.evaluate(dimensions).value_or(-1);
    const std::int64_t each = signature().worker_scratch.evaluate(dimensions).value_or(-1);
    std::int64_t bytes = 0;
    if (shared < 0 || each < 0 || __builtin_mul_overflow(each, workers, &bytes) ||
        __builtin_add_overflow(bytes, shared, &bytes) || bytes > INT64_MAX - alignment_slack) {
      refuse_call(signature(),
                  "the size of its scratch memory overflows 64 bits" + when_dimensions(signature(), dimensions));
    }
    return bytes;
  }

  /// Calls the entry with arguments that fit the signature, unless their memory does not suit.
  void execute(ArraySpan inputs, ArraySpan outputs, std::span<const std::int64_t> dimensions,
               const CallOptions& options) const {
    const std::size_t count = inputs.size() + outputs.size() + compiled_.constants.size();
    SmallBuffer<const Array*> arrays(count);
    SmallBuffer<void*> addresses(count);
    std::size_t next = 0;
    for (const ArraySpan group : {inputs, outputs, ArraySpan(compiled_.constants)}) {
      for (const Array& array : group) {
        arrays[next] = &array;
        addresses[next++] = const_cast<void*>(array.data());
      }
    }
    check_writes(signature(), arrays.span(), options.scratch);

    SmallBuffer<std::int64_t> variables(variable_count_);
    std::int64_t* strides = std::ranges::copy(dimensions, variables.span().data()).out;
    strides = write_strides(signature().inputs, inputs, strides);
    write_strides(signature().outputs, outputs, strides);

    embedded::Call call{.launch = embedded::launch_on_pool, .workers = count_workers(options)};
    const std::int64_t bytes = arena_bytes(dimensions, call.workers);
    std::optional<embedded::ScratchLease> lease;
    if (bytes > 0 && options.scratch.data() != nullptr) {
      call.scratch = arena_within(options.scratch, bytes);
    } else if (bytes > 0) {
      call.scratch = lease.emplace(arenas_, bytes).data();
      if (call.scratch == nullptr) {
        refuse_call(signature(), fmt::format("cannot allocate {} bytes of scratch memory{}", bytes,
                                             when_dimensions(signature(), dimensions)));
      }
    }

    const embedded::DefaultFloatMode mode;
    compiled_.code.entry(&call, addresses.span().data(), variables.span().data());
    if (const std::int64_t site = call.fault_site.load(); site >= 0) {
      throw Error(fmt::format("{} failed: {} {}{}", signature().name, signature().faults.at(site), call.fault_index,
                              when_dimensions(signature(), dimensions)));
    }
  }

 private:
  char* arena_within(std::span<std::byte> scratch, std::int64_t bytes) const {
    void* start = scratch.data();
    std::size_t room = scratch.size();
    if (std::align(embedded::cache_line, bytes, start, room) == nullptr) {
      refuse_call(signature(),
                  fmt::format("it needs {} bytes of scratch memory, but got {}", bytes + alignment_slack, room),
                  "Kernel::scratch_bytes gives the size for a call's inputs and options");
    }
    return static_cast<char*>(start);
  }

  Compiled compiled_;
  std::vector<Clue> clues_;
  std::size_t variable_count_;
  mutable embedded::ScratchCache arenas_;
};

Kernel::Kernel(Compiled compiled) : state_(std::make_shared<State>(std::move(compiled))) {}

std::vector<Array> Kernel::run(ArraySpan inputs, const CallOptions& options) const {
  SmallBuffer<std::int64_t> dimensions(state_->signature().dimensions.size());
  state_->bind({.inputs = inputs, .dimensions = options.dimensions}, dimensions.span());
  std::vector<Array> outputs = allocate_outputs(state_->signature(), dimensions.span());
  state_->execute(inputs, outputs, dimensions.span(), options);
  return outputs;
}

void Kernel::into(ArraySpan inputs, ArraySpan outputs, const CallOptions& options) const {
  SmallBuffer<std::int64_t> dimensions(state_->signature().dimensions.size());
  state_->bind({.inputs = inputs, .outputs = outputs, .dimensions = options.dimensions}, dimensions.span());
  state_->execute(inputs, outputs, dimensions.span(), options);
}

std::int64_t Kernel::scratch_bytes(ArraySpan inputs, const CallOptions& options) const {
  SmallBuffer<std::int64_t> dimensions(state_->signature().dimensions.size());
  state_->bind({.inputs = inputs, .dimensions = options.dimensions}, dimensions.span());
  const std::int64_t bytes = state_->arena_bytes(dimensions.span(), state_->count_workers(options));
  return bytes == 0 ? 0 : bytes + alignment_slack;
}

}  // namespace tenloom
