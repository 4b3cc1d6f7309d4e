// The proofs can fail: each test breaks a program that is proved, and expects a counterexample.

#include <doctest/doctest.h>

#include <functional>

#include <tenloom/tenloom.hpp>

#include "codegen/lowering/intent.hpp"
#include "codegen/proofs/prove.hpp"
#include "codegen/walk.hpp"
#include "edsl/graph.hpp"
#include "schedules/automatic/automatic.hpp"

namespace tenloom::testing {
namespace {

using namespace loops;

constexpr const char* transpose = "def f(x: f32[n, m]) -> y { y[i: m, j: n] = x[j, i] }\n";
constexpr const char* square_transpose = "def f(x: f32[n, n]) -> y { y[i: n, j: n] = x[j, i] }\n";
constexpr const char* matmul =
    "def f(a: f32[n, k], b: f32[k, m]) -> c { c[i: n, j: m] = sum(r: k, a[i, r] * b[r, j]) }\n";
constexpr const char* blur = R"(def f(x: f32[n, m]) -> z {
  y[i: n, j: m] = x[i, j] * 2
  z[i: n - 2, j: m] = y[i, j] + y[i + 1, j] + y[i + 2, j]
}
)";
constexpr const char* convolution =
    "def f(x: f32[1, 16, h, w], k: f32[32, 16, 3, 3]) -> y { y = conv2d_nchw(x, k, stride=2, padding=1) }";

class Mutant {
 public:
  /// Requires that the program is proved as it stands.
  explicit Mutant(const std::string& text) : schedule_(whole_schedule(parse(text).back(), target_, false)) {
    const CheckReport report = prove();
    REQUIRE_MESSAGE(report.verdict() == Verdict::proved, to_string(report));
  }

  proofs::Subject& subject() { return subject_; }

  /// Offers each statement of type T to `change`, until that returns true.
  template <class T>
  Mutant& in(loops::Program& program, const std::function<bool(T&)>& change) {
    bool is_changed = false;
    for (Procedure& procedure : program.procedures) {
      for_each_statement(procedure.body, [&](Statement& statement) {
        if (T* found = std::get_if<T>(&statement); found && !is_changed) is_changed = change(*found);
      });
    }
    REQUIRE(is_changed);
    return *this;
  }
  template <class T>
  Mutant& lowered(const std::function<bool(T&)>& change) {
    return in(subject_.lowered, change);
  }

  Mutant& loop(const std::string& name, const std::function<void(For&)>& change) {
    return lowered<For>([&](For& loop) { return loop.var.name() == name && (change(loop), true); });
  }
  Mutant& load(const std::string& buffer, const std::function<void(Access&)>& change) {
    return lowered<Define>([&](Define& define) {
      auto* load = std::get_if<Load>(&define.computation);
      return load && load->access.buffer->name == buffer && (change(load->access), true);
    });
  }
  Mutant& store(const std::string& buffer, const std::function<void(Access&)>& change) {
    return lowered<Store>(
        [&](Store& store) { return store.access.buffer->name == buffer && (change(store.access), true); });
  }
  Mutant& argument(Routine routine, std::string_view field, const std::function<Index(const Index&)>& change) {
    const auto fields = info(routine).fields;
    return lowered<RoutineCall>([&](RoutineCall& call) {
      if (call.routine != routine) return false;
      auto& index = std::get<Index>(call.arguments[std::ranges::find(fields, field) - fields.begin()]);
      index = change(index);
      return true;
    });
  }

  Answer refutes(Property property) {
    const CheckReport report = prove();
    REQUIRE_MESSAGE(report[property].verdict == Verdict::counterexample, to_string(report));
    CHECK(report[property].sizes.size() == schedule_.function().dimensions().size());
    return report[property];
  }

 private:
  CheckReport prove() const {
    return {proofs::prove(subject_, {schedule_.function().graph().conditions, {}, CheckOptions().operations})};
  }

  const Target& target_ = target_named("avx2");
  Schedule schedule_;
  proofs::Subject subject_ = proofs::subject_of(schedule_.plan(), target_);
};

std::string scheduled(const char* function, const char* steps) {
  return std::string(function) + "schedule f {" + steps + "}";
}

void swap_indices(Access& access) { std::swap(access.indices[0], access.indices[1]); }
Index one_more(const Index& index) { return index + 1; }
Index one_less(const Index& index) { return index - 1; }

TEST_CASE("a bound that is off by one is caught, at the smallest sizes") {
  const std::string text = scheduled(transpose, "");
  const Answer over = Mutant(text).loop("j", [](For& loop) { loop.range.end += 1; }).refutes(Property::bounds);
  CHECK(over.notes == std::vector<std::string>{
                          "with n = 1, m = 1: at i = 0, j = 1, stage y reads x[1, 0], outside the shape [1, 1]"});
  CHECK(over.element == std::vector<std::int64_t>{1, 0});
  const Answer under = Mutant(text).loop("j", [](For& loop) { loop.range.end -= 1; }).refutes(Property::initialisation);
  CHECK(under.notes == std::vector<std::string>{"with n = 1, m = 1: y[0, 0] is never written"});
}

TEST_CASE("a fault that needs one large size is caught") {
  const Answer answer = Mutant(scheduled(transpose, "y.split(j, 1000) -> jo, ji"))
                            .loop("jo", [](For& loop) { loop.range.end = min(loop.range.end, 5000); })
                            .refutes(Property::initialisation);
  CHECK(answer.sizes[0].value == 5'000'001);
}

TEST_CASE("faults in loops that are fused over named sizes are caught") {
  const std::string text = scheduled(transpose, "y.fuse(i, j) -> g; y.split(g, 8) -> go, gi; y.parallel(go)");
  Mutant(text).loop("go", [](For& loop) { loop.range.end -= 1; }).refutes(Property::initialisation);
  Mutant(text).loop("go", [](For& loop) { loop.range.begin += 1; }).refutes(Property::initialisation);
  Mutant(text).loop("gi", [](For& loop) { loop.range.end = min(loop.range.end, 7); }).refutes(Property::initialisation);
  Mutant(text).loop("gi", [](For& loop) { loop.range.end = 8; }).refutes(Property::bounds);
  Mutant(text).loop("gi", [](For& loop) { loop.range.end = 9; }).refutes(Property::independence);
  Mutant(text).load("x", swap_indices).refutes(Property::bounds);
}

TEST_CASE("a dropped guard is caught") {
  const auto unmask = [](Access& access) { access.mask.reset(); };
  const char* shift = "def f(x: f32[n]) -> y { y[i: n] = select(i > 0, x[i - 1], 0) }";
  CHECK(Mutant(scheduled(shift, "")).load("x", unmask).refutes(Property::bounds).element[0] == -1);

  // An index from data has its test, and is replaced by 0 where that fails. With no elements, even 0 is outside.
  Mutant("def f(x: f32[m], at: i32[n]) -> y { y[i: n] = x[at[i]] }").load("x", unmask).refutes(Property::bounds);
  Mutant("def f(x: f32[9], at: i32[n]) -> y { y[i: n] = x[clamp(at[i], 0, 8)] }")
      .lowered<Define>([](Define& define) {
        auto* apply = std::get_if<Apply>(&define.computation);
        return apply && apply->op == Op::min && (apply->op = Op::max, true);
      })
      .refutes(Property::bounds);
}

TEST_CASE("a vector that has lost its mask is caught") {
  // The rows of scratch may have room for whole vectors.
  const auto unmask = [](Access& access) {
    return access.buffer->storage <= Storage::output && std::exchange(access.mask, std::nullopt).has_value();
  };
  for (const char* text :
       {"def f(x: f32[n, m]) -> y { y = softmax(x) }", "def f(x: f32[n, m], b: f32[m]) -> y { y = x + b }"}) {
    Mutant loads(text);
    loads.in<Define>(loads.subject().vectorised, [&](Define& define) {
      auto* load = std::get_if<Load>(&define.computation);
      return load && define.value.type.lanes > 1 && unmask(load->access);
    });
    loads.refutes(Property::bounds);
    Mutant stores(text);
    stores.in<Store>(stores.subject().vectorised, [&](Store& store) { return unmask(store.access); });
    stores.refutes(Property::bounds);
  }
}

TEST_CASE("swapped indices are caught, even where they stay in bounds") {
  Mutant(square_transpose).load("x", swap_indices).refutes(Property::movement);
  Mutant(square_transpose).store("y", swap_indices).refutes(Property::movement);
  Mutant(scheduled(matmul, "c.cache_read(b) -> packed; packed.transform_layout([r, j] -> [j / 4, r, j % 4])"))
      .store("packed", [](Access& access) { access.indices[2] = 3 - access.indices[2]; })
      .refutes(Property::movement);
}

TEST_CASE("padding with the wrong value, or in the wrong place, is caught") {
  const std::string text = scheduled("def f(x: f32[n]) -> y { y = pad(x, before=[2], after=[1], value=5) }", "");
  Mutant(text)
      .lowered<Define>([](Define& define) {
        auto* constant = std::get_if<Constant>(&define.computation);
        return constant && constant->value == Scalar::of(f32, 5) && (constant->value = Scalar::of(f32, 6), true);
      })
      .refutes(Property::movement);
  Mutant(text)
      .load("x", [](Access& access) { access.indices[0] = max(access.indices[0] - 1, 0); })
      .refutes(Property::movement);
}

TEST_CASE("a test for zero does not pass for a copy") {
  Mutant("def f(x: u8[n]) -> y { y[i: n] = x[i] }\nschedule f {}")
      .loop("i",
            [](For& loop) {
              const Value zero{100, {u8}}, one{101, {u8}}, is_set{102, {boolean}}, result{103, {u8}};
              const Value loaded = std::exchange(std::get<Store>(loop.body.back()).value, result);
              loop.body.insert(loop.body.end() - 1, {Define{zero, Constant{{u8, 0}}}, Define{one, Constant{{u8, 1}}},
                                                     Define{is_set, Apply{Op::not_equal, {loaded, zero}}},
                                                     Define{result, Apply{Op::select, {is_set, one, zero}}}});
            })
      .refutes(Property::movement);
}

TEST_CASE("each piece of a partitioned stage is held to the whole definition") {
  Mutant mutant(scheduled("def f(a: f32[4], b: f32[4]) -> y { y = concatenate([a, b]) }", "y.partition(i)"));
  mutant.lowered<Store>([](Store& store) { return store.intent->reads.size() == 2; });
  mutant.load("b", [](Access& access) { access.indices[0] = 3 - access.indices[0]; }).refutes(Property::movement);
}

TEST_CASE("a constant that is packed wrongly is caught") {
  Mutant mutant(
      "def f(x: f32[n, 3]) -> y { w = constant(f32, [2, 3], [1, 2, 3, 4, 5, 6]); t = permute(w, [1, 0]); y = matmul(x, "
      "t) }\nschedule f {}");
  REQUIRE(mutant.subject().packed.size() == 1);
  mutant.subject().packed[0]->destination.buffer->data->mutable_values<float>()[3] = 0;
  const CheckReport report{proofs::prove(mutant.subject(), {.budget = CheckOptions().operations})};
  CHECK(report[Property::movement].element == std::vector<std::int64_t>{1, 1});
}

TEST_CASE("scratch that threads share is caught") {
  Mutant mutant(scheduled(blur, "z.parallel(i); y.compute_at(z, i)"));
  Body& body = mutant.subject().lowered.procedures[0].body;
  Body& inside = std::get<For>(body[0]).body;
  const Statement allocation = inside[0];
  REQUIRE(std::holds_alternative<Allocate>(allocation));
  inside.erase(inside.begin());
  body.insert(body.begin(), allocation);
  mutant.refutes(Property::independence);
}

TEST_CASE("a loop that carries values cannot be parallel") {
  const auto in_parallel = [](For& loop) { loop.kind = LoopKind::parallel; };
  Mutant(scheduled(matmul, "")).loop("r", in_parallel).refutes(Property::independence);
  Mutant(scheduled(blur, "y.compute_at(z, i); y.store_root()")).loop("i", in_parallel).refutes(Property::independence);
}

TEST_CASE("a missing initialisation is caught") {
  Mutant(scheduled(matmul, ""))
      .loop("j",
            [](For& loop) {
              loop.body.erase(std::ranges::find_if(
                  loop.body, [](const Statement& statement) { return std::holds_alternative<Store>(statement); }));
            })
      .refutes(Property::initialisation);
  Mutant(matmul)
      .argument(Routine::tile, "accumulate", [](const Index&) { return 1; })
      .refutes(Property::initialisation);
  Mutant(scheduled(blur, "")).loop("i", [](For& loop) { loop.range.begin += 1; }).refutes(Property::initialisation);
}

TEST_CASE("a scan that reads the wrong slot of its carry is caught") {
  Mutant(
      "def step(h: f32[4], x: f32[4]) -> g { g = h + x }\n"
      "def f(h: f32[4], xs: f32[n, 4]) -> last { last = scan(step, carry=[h], over=[xs]) }")
      .lowered<Define>([](Define& define) {
        auto* load = std::get_if<Load>(&define.computation);
        if (!load || load->access.indices[0].depth() == 0) return false;
        load->access.indices[0] = 1 - load->access.indices[0];
        return true;
      })
      .refutes(Property::initialisation);
}

TEST_CASE("a write to an input is caught, and so is a read of one that has been overwritten") {
  Mutant mutant(scheduled(square_transpose, ""));
  const Buffer input = mutant.subject().lowered.procedures.back().buffers[0];
  mutant.store("y", [&](Access& access) { access.buffer = input; }).refutes(Property::inputs);
  Mutant("def f(x: f32[n]) -> y overwrites x { y[i: n] = x[i] + 1 }\nschedule f {}")
      .load("x", [](Access& access) { access.indices[0] = max(access.indices[0] - 1, 0); })
      .refutes(Property::inputs);
}

TEST_CASE("the footprint of the tile is held to its buffers") {
  for (const char* field : {"rows", "depth", "a_row_stride", "b_depth_stride"}) {
    INFO(field);
    Mutant(matmul).argument(Routine::tile, field, one_more).refutes(Property::bounds);
  }
  Mutant(matmul).argument(Routine::tile, "columns", one_less).refutes(Property::initialisation);
}

TEST_CASE("the footprint of the packer is held to its buffers, and to the definition") {
  Mutant(convolution).argument(Routine::pack_patches, "height", one_more).refutes(Property::bounds);
  Mutant(convolution).argument(Routine::pack_patches, "count", one_less).refutes(Property::initialisation);
  for (const char* field : {"pad_left", "stride_y", "dilation_x"}) {
    INFO(field);
    Mutant(convolution).argument(Routine::pack_patches, field, one_more).refutes(Property::movement);
  }
}

}  // namespace
}  // namespace tenloom::testing
