#include "codegen/proofs/footprints.hpp"

#include <algorithm>
#include <array>

#include "codegen/builder.hpp"

namespace tenloom::proofs {
namespace {

using namespace loops;

constexpr int first_value = 1 << 30;

using Offsets = std::array<Index, 2>;

/// One of the loops that a table of blocks writes out, with the step that it takes through each factor.
struct Run {
  std::int64_t length;
  std::array<std::int64_t, 2> steps;
};

/// Runs that give just these pairs of offsets, innermost first. None if there are no such runs.
std::optional<std::vector<Run>> runs_of(std::span<const std::int64_t> table) {
  const std::int64_t count = std::ssize(table) / 2;
  std::vector<Run> runs;
  for (std::int64_t inside = 1; inside < count; inside *= runs.back().length) {
    Run run{1, {table[2 * inside], table[2 * inside + 1]}};
    const auto continues = [&](std::int64_t block) {
      const std::int64_t earlier = block - inside;
      return table[2 * block] == table[2 * earlier] + run.steps[0] &&
             table[2 * block + 1] == table[2 * earlier + 1] + run.steps[1];
    };
    std::int64_t block = inside;
    while (block < count && continues(block)) ++block;
    run.length = block / inside;
    if (run.length < 2) return std::nullopt;
    runs.push_back(run);
    if (count % (inside * run.length) != 0) return std::nullopt;
  }
  return count > 0 && table[0] == 0 && table[1] == 0 ? std::optional(runs) : std::nullopt;
}

class Footprint {
 public:
  explicit Footprint(const RoutineCall& call) : call_(call) {}

  Body tile() && {
    // The kernel takes the elements of the result in any order.
    loop("row", number("rows"), LoopKind::parallel, [&](const Index& i) {
      loop("column", number("columns"), LoopKind::parallel, [&](const Index& j) {
        const Access result = at("c", i * number("c_row_stride") + j);
        for (const Index& nonzero : {number("accumulate") - 1, -number("accumulate") - 1})
          builder_.branch(std::array{nonzero}, [&] { load(result); });
        for_each_block([&](const Offsets& block) {
          loop("depth", number("depth"), LoopKind::serial, [&](const Index& k) {
            load(at("a", block[0] + i * number("a_row_stride") + k * number("a_depth_stride")));
            load(at("b", block[1] + k * number("b_depth_stride") + j));
          });
        });
        builder_.store(result, builder_.constant({result.buffer->element}, 0));
      });
    });
    return builder_.take();
  }

  Body patches() && {
    const LoopKind any_order = LoopKind::parallel;
    loop("channel", number("channels"), any_order, [&](const Index& c) {
      loop("kernel_row", number("kernel_rows"), any_order, [&](const Index& r) {
        loop("kernel_column", number("kernel_columns"), any_order, [&](const Index& s) {
          loop("position", number("count"), any_order, [&](const Index& q) { copy_pixel(c, r, s, q); });
        });
      });
    });
    return builder_.take();
  }

 private:
  const RoutineCall::Argument& argument(std::string_view name) const {
    const std::span<const std::string_view> fields = info(call_.routine).fields;
    return call_.arguments[std::ranges::find(fields, name) - fields.begin()];
  }
  const Index& number(std::string_view name) const { return std::get<Index>(argument(name)); }

  Access at(std::string_view name, const Index& offset) const {
    const auto& start = std::get<Access>(argument(name));
    return {start.buffer, {offset_of(start) + offset}};
  }

  Value load(const Access& access) { return builder_.load(access, {access.buffer->element}); }

  void loop(const char* name, const Index& extent, LoopKind kind, const std::function<void(const Index&)>& body) {
    const Var var(name);
    builder_.loop({var, {0, extent}, kind}, [&] { body(var); });
  }

  void for_each_block(const std::function<void(const Offsets&)>& body) {
    const auto* table = std::get_if<Access>(&argument("blocks"));
    if (!table) return body({});
    const auto offset = [&](const Index& entry) { return builder_.let("offset", load(at("blocks", entry))); };
    const std::optional<Array>& data = table->buffer->data;
    const auto runs = data && offset_of(*table) == 0 ? runs_of(data->values<std::int64_t>()) : std::nullopt;
    loop("block", number("block_count"), LoopKind::serial, [&](const Index& block) {
      const Offsets unknown = {offset(block * 2), offset(block * 2 + 1)};
      Offsets known;
      Index outer = block;
      for (const Run& run : runs.value_or(std::vector<Run>())) {
        for (const int side : {0, 1}) known[side].add(outer % run.length, run.steps[side]);
        outer = outer / run.length;
      }
      body(runs ? known : unknown);
    });
  }

  void copy_pixel(const Index& c, const Index& r, const Index& s, const Index& q) {
    const Index p = number("first") + q;
    const Index& width = number("output_width");
    const auto name = [&](const char* text, const Index& index) { return builder_.let(text, builder_.index(index)); };
    const Index y = name("y", p / width * number("stride_y") + r * number("dilation_y") - number("pad_top"));
    const Index x = name("x", p % width * number("stride_x") + s * number("dilation_x") - number("pad_left"));
    Access pixel = at("image", c * number("channel_stride") + y * number("row_stride") + x * number("column_stride"));
    pixel.mask = builder_.test_all(std::array{y, number("height") - 1 - y, x, number("width") - 1 - x});
    const Index row = (c * number("kernel_rows") + r) * number("kernel_columns") + s;
    builder_.store(at("out", row * number("out_stride") + q), load(pixel), call_.intent);
  }

  const RoutineCall& call_;
  Builder builder_{Facts(), first_value};
};

}  // namespace

Body footprint_of(const RoutineCall& call) {
  return call.routine == Routine::tile ? Footprint(call).tile() : Footprint(call).patches();
}

}  // namespace tenloom::proofs
