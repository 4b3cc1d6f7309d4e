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
#include "runtime/small_buffer.hpp"

namespace tenloom {
namespace {

/// How much of a caller's scratch can be lost to aligning it.
constexpr std::int64_t alignment_slack = embedded::cache_line - 1;

using Bytes = std::span<const std::byte>;

/// How many bytes lie in both.
std::size_t overlap(Bytes first, Bytes second) {
  const auto first_start = reinterpret_cast<std::uintptr_t>(first.data());
  const auto second_start = reinterpret_cast<std::uintptr_t>(second.data());
  const std::uintptr_t start = std::max(first_start, second_start);
  return std::max(start, std::min(first_start + first.size(), second_start + second.size())) - start;
}

}  // namespace

/// What the copies of a Kernel share. Buffers are numbered as the entry takes them: inputs, outputs, constants.
class Kernel::State {
 public:
  explicit State(Compiled compiled) : compiled_(std::move(compiled)), clues_(find_clues(compiled_.signature)) {}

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
    SmallBuffer<void*> addresses(count);
    SmallBuffer<std::size_t> sizes(count);
    std::size_t next = 0;
    const auto add_buffers = [&](std::span<const Array> arrays) {
      for (const Array& array : arrays) {
        addresses[next] = const_cast<void*>(array.data());
        sizes[next++] = array.bytes();
      }
    };
    add_buffers(inputs);
    add_buffers(outputs);
    add_buffers(compiled_.constants);
    check_writes(outputs, addresses.span(), sizes.span(), options.scratch);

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
    compiled_.code.entry(&call, addresses.span().data(), dimensions.data());
    if (const std::int64_t site = call.fault_site.load(); site >= 0) {
      throw Error(fmt::format("{} failed: {} {}{}", signature().name, signature().faults.at(site),
                              call.fault_index, when_dimensions(signature(), dimensions)));
    }
  }

 private:
  std::string describe_buffer(std::size_t buffer) const {
    const std::size_t inputs = signature().inputs.size();
    if (buffer < inputs) return fmt::format("input {}", signature().inputs[buffer].name);
    if (buffer - inputs >= signature().outputs.size()) return "one of the kernel's constants";
    return fmt::format("output {}", signature().outputs[buffer - inputs].name);
  }

  /// Throws unless the outputs can be written, and they and the caller's scratch overlap nothing else.
  void check_writes(ArraySpan outputs, std::span<void* const> addresses, std::span<const std::size_t> sizes,
                    Bytes scratch) const {
    const auto bytes_of = [&](std::size_t buffer) {
      return Bytes(static_cast<std::byte*>(addresses[buffer]), sizes[buffer]);
    };
    const auto check_apart = [&](Bytes written, std::optional<std::size_t> writer) {
      for (std::size_t other = 0; other < addresses.size(); ++other) {
        const std::size_t shared = overlap(written, bytes_of(other));
        if (shared == 0 || other == writer) continue;
        refuse_call(signature(),
                    fmt::format("{} overlaps {} by {} bytes", writer ? describe_buffer(*writer) : "the scratch memory",
                                describe_buffer(other), shared));
      }
    };
    std::size_t buffer = signature().inputs.size();
    for (const Array& output : outputs) {
      if (!output.is_writable()) refuse_call(signature(), describe_buffer(buffer) + " is a view of const memory");
      check_apart(bytes_of(buffer), buffer);
      ++buffer;
    }
    if (!scratch.empty()) check_apart(scratch, std::nullopt);
  }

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
