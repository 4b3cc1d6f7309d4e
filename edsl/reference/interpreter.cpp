// Every step runs in every lane, whether or not its value is used there. So a read that is out of bounds only marks its
// lane, and the mark follows the value until a lazy operation drops it or it reaches a result.

#include "edsl/reference/interpreter.hpp"

#include <algorithm>
#include <functional>

namespace tenloom::reference {
namespace {

/// A batch is wide enough to hide the cost of interpreting, unless a long program's registers would then fill memory.
constexpr std::int64_t most_lanes = 256;
constexpr std::int64_t most_words = 1 << 22;

struct Register {
  std::vector<Word> words;    ///< One for each lane, or one for all.
  std::vector<Stray> strays;  ///< One for each word, or none at all if no word depends on a stray read.

  Lanes lanes() const { return Lanes(words); }
  Stray stray(std::size_t lane) const { return strays.empty() ? Stray{} : strays[strays.size() == 1 ? 0 : lane]; }
};

/// Whether `op` uses the operand at `position`, where its first operand is `first`.
bool is_used(Op op, std::size_t position, Word first) {
  if (position == 0) return true;
  if (op == Op::select) return position == (first != 0 ? 1 : 2);
  if (op == Op::logical_and) return first != 0;
  return op != Op::logical_or || first == 0;
}

/// Replaces each offset into `array` by the element there, except in the lanes that are marked as stray.
void gather(const Array& array, Register& offsets) {
  visit_dtype(array.dtype(), [&]<class T>(T) {
    // A caller's bool may be any byte, and C++ may not read such a byte as a bool.
    using Stored = std::conditional_t<std::same_as<T, bool>, std::uint8_t, T>;
    const auto* elements = static_cast<const Stored*>(array.data());
    const auto element_at = [&](Word offset) { return to_word(static_cast<T>(elements[offset])); };
    if (offsets.strays.empty()) {
      for (Word& word : offsets.words) word = element_at(word);
      return;
    }
    for (std::size_t lane = 0; lane < offsets.words.size(); ++lane) {
      offsets.words[lane] = offsets.strays[lane] ? 0 : element_at(offsets.words[lane]);
    }
  });
}

class Interpreter {
 public:
  explicit Interpreter(const Program& program) : program_(program), registers_(program.registers) {
    for (const auto& [constant, word] : program.constants) registers_[constant].words = {word};
  }

  /// Runs the program for `count` points of `shape`, from the one at the row-major offset `first`.
  void run_batch(std::span<const std::int64_t> shape, std::int64_t first, std::int64_t count) {
    set_points(shape, first, count);
    execute(Repeat{0});
    while (!frames_.empty()) {
      auto& [block, next] = frames_.back();
      if (next < block->steps.size()) {
        std::visit([this](const auto& step) { execute(step); }, block->steps[next++]);
      } else if (from_word<std::int64_t>(++registers_[block->counter].words[0]) < block->end) {
        next = 0;
      } else {
        frames_.pop_back();
      }
    }
  }

  const Register& result(std::size_t position) const { return registers_[program_.results[position]]; }

 private:
  struct Frame {
    const Block* block;
    std::size_t next_step;
  };

  void set_points(std::span<const std::int64_t> shape, std::int64_t first, std::int64_t count) {
    std::int64_t stride = 1;
    for (auto axis = std::ssize(shape) - 1; axis >= 0; stride *= shape[axis--]) {
      std::vector<Word>& words = registers_[axis].words;
      const bool is_fixed = shape[axis] == 1 || first / stride == (first + count - 1) / stride;
      words.resize(is_fixed ? 1 : count);
      std::int64_t offset = first;
      for (Word& word : words) word = offset++ / stride % shape[axis];
    }
  }

  /// Gives `result` a word for each lane if any of `operands` has, and tells whether any of them is marked.
  bool prepare(Register& result, std::span<const int> operands) const {
    std::size_t width = 1;
    bool any_stray = false;
    for (const int operand : operands) {
      width = std::max(width, registers_[operand].words.size());
      any_stray |= !registers_[operand].strays.empty();
    }
    result.words.resize(width);
    result.strays.clear();
    return any_stray;
  }

  /// Marks each lane of `result` as `stray_in` says.
  template <class StrayIn>
  static void mark(Register& result, const StrayIn& stray_in) {
    for (std::size_t lane = 0; lane < result.words.size(); ++lane) {
      if (const Stray stray = stray_in(lane)) {
        result.strays.resize(result.words.size());
        result.strays[lane] = stray;
      }
    }
  }

  void execute(const Apply& step) {
    Register& result = registers_[step.result];
    const bool any_stray = prepare(result, step.operands);
    std::array<Lanes, 3> operands;
    std::ranges::transform(step.operands, operands.begin(), [&](int operand) { return registers_[operand].lanes(); });
    apply_to_lanes(step.operation, operands, result.words);
    if (!any_stray) return;
    mark(result, [&](std::size_t lane) {
      for (std::size_t position = 0; position < step.operands.size(); ++position) {
        const Stray stray = registers_[step.operands[position]].stray(lane);
        if (stray && is_used(step.operation.op, position, operands[0][lane])) return stray;
      }
      return Stray{};
    });
  }

  void execute(const Load& step) {
    Register& result = registers_[step.result];
    const bool any_stray = prepare(result, step.indices);
    const bool all_inside = find_offsets(step, result.words);
    if (any_stray || !all_inside) mark(result, [&](std::size_t lane) { return stray_of(step, lane); });
    gather(step.array, result);
  }

  /// Tells whether all indices are in bounds. Taken as a Word, a negative index is too large.
  bool find_offsets(const Load& step, std::span<Word> offsets) const {
    const std::span<const std::int64_t> shape = step.array.shape();
    bool all_inside = true;
    Word common_offset = 0;
    Word stride = 1;
    std::ranges::fill(offsets, 0);
    for (auto axis = std::ssize(shape) - 1; axis >= 0; stride *= shape[axis--]) {
      const std::span<const Word> indices = registers_[step.indices[axis]].words;
      const std::span<Word> sums = indices.size() == 1 ? std::span(&common_offset, 1) : offsets;
      const Word extent = shape[axis];
      for (std::size_t lane = 0; lane < indices.size(); ++lane) {
        all_inside &= indices[lane] < extent;
        sums[lane] += indices[lane] * stride;
      }
    }
    for (Word& offset : offsets) offset += common_offset;
    return all_inside;
  }

  Stray stray_of(const Load& step, std::size_t lane) const {
    const std::span<const std::int64_t> shape = step.array.shape();
    for (int axis = 0; axis < std::ssize(shape); ++axis) {
      const Register& indices = registers_[step.indices[axis]];
      if (const Stray stray = indices.stray(lane)) return stray;
      const auto index = from_word<std::int64_t>(indices.lanes()[lane]);
      if (index < 0 || index >= shape[axis]) return {&step.tensor, axis, index};
    }
    return {};
  }

  void execute(const Assign& step) {
    const std::size_t count = step.sources.size();
    if (copies_.size() < count) copies_.resize(count);
    for (std::size_t i = 0; i < count; ++i) copies_[i] = registers_[step.sources[i]];
    for (std::size_t i = 0; i < count; ++i) std::swap(copies_[i], registers_[step.first_target + i]);
  }

  void execute(const Repeat& step) {
    const Block& block = program_.blocks[step.block];
    if (block.begin >= block.end) return;
    registers_[block.counter].words = {to_word(block.begin)};
    frames_.push_back({&block, 0});
  }

  const Program& program_;
  std::vector<Register> registers_;
  std::vector<Register> copies_;  ///< Where an Assign keeps its sources.
  std::vector<Frame> frames_;     ///< The loops that are running, outermost first.
};

void store(Lanes words, const Array& array, std::int64_t first, std::int64_t count) {
  visit_dtype(array.dtype(), [&]<class T>(T) {
    const std::span<T> elements = array.mutable_values<T>();
    for (std::int64_t lane = 0; lane < count; ++lane) elements[first + lane] = from_word<T>(words[lane]);
  });
}

}  // namespace

Stray interpret(const Program& program, std::span<const Array> outputs) {
  const std::int64_t points = outputs[0].size();
  const std::int64_t lanes = std::clamp<std::int64_t>(most_words / program.registers, 1, most_lanes);
  Interpreter interpreter(program);
  for (std::int64_t first = 0; first < points; first += lanes) {
    const std::int64_t count = std::min(lanes, points - first);
    interpreter.run_batch(outputs[0].shape(), first, count);
    for (std::size_t position = 0; position < outputs.size(); ++position) {
      const Register& result = interpreter.result(position);
      if (!result.strays.empty()) return *std::ranges::find_if(result.strays, &Stray::operator bool);
      store(result.lanes(), outputs[position], first, count);
    }
  }
  return {};
}

}  // namespace tenloom::reference
