#include <tenloom/runtime/kernel.hpp>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <thread>

#include "runtime/compiled.hpp"
#include "tests/runtime/helpers.hpp"
#include "tests/runtime/sizes.hpp"
#include "tests/support/allocations.hpp"
#include "tests/support/guarded.hpp"

namespace tenloom::runtime_tests {
namespace {

using embedded::Call;
using testing::Edge;

/// c = a + b + a constant, by way of scratch, in a parallel loop.
void add_entry(Call* call, void* const* buffers, const std::int64_t* dimensions) {
  const Call::Task add = [](Call* state, void* const* data, const std::int64_t*, std::int64_t begin, std::int64_t end,
                            std::int64_t) {
    for (std::int64_t i = begin; i < end; ++i) {
      reinterpret_cast<float*>(state->scratch)[i] = static_cast<float*>(data[0])[i] + static_cast<float*>(data[1])[i];
    }
  };
  call->launch(call, add, buffers, dimensions, dimensions[0]);
  for (std::int64_t i = 0; i < dimensions[0]; ++i) {
    static_cast<float*>(buffers[2])[i] = reinterpret_cast<float*>(call->scratch)[i] + *static_cast<float*>(buffers[3]);
  }
}

Kernel adder(const Array& constant = Array(f32, {})) {
  const Size n = named("n", 0);
  return Kernel({.signature = {.name = "add",
                               .dimensions = {"n"},
                               .inputs = {{"a", f32, {n}}, {"b", f32, {n}}},
                               .outputs = {{"c", f32, {n}}},
                               .shared_scratch = n * number(4),
                               .worker_scratch = number(64)},
                 .constants = {constant},
                 .code = {add_entry}});
}

/// A kernel of no inputs whose one output, of n elements, is written by `entry`.
Kernel generator(embedded::Entry entry, const Size& scratch = {}, int threads = 0) {
  return Kernel({.signature = {.name = "generate",
                               .dimensions = {"n"},
                               .outputs = {{"c", i64, {named("n", 0)}}},
                               .faults = {"unused", "table is read out of bounds at"},
                               .worker_scratch = scratch},
                 .code = {entry},
                 .threads = threads});
}

void report_workers(Call* call, void* const* buffers, const std::int64_t* dimensions) {
  std::fill_n(static_cast<std::int64_t*>(buffers[0]), dimensions[0], call->workers);
}

TEST_CASE("a kernel is given its inputs, outputs and constants") {
  const Kernel add = adder(Array::of<float>({}, {100}));
  const Array a = testing::guarded_input(Array::of<float>({3}, {1, 2, 3}), Edge::end);
  const Array b = testing::guarded_input(Array::of<float>({3}, {10, 20, 30}), Edge::start);
  const std::vector<float> sum = {111, 122, 133};
  CHECK(elements<float>(add(a, b)[0]) == sum);
  CHECK(elements<float>(add.run(std::vector{a, b}, {.threads = 5})[0]) == sum);

  std::vector<Array> outputs = {testing::guarded_output(f32, {3}, Edge::end)};
  add.into({a, b}, outputs);
  CHECK(elements<float>(outputs[0]) == sum);
  CHECK(add(Array(f32, {0}), Array(f32, {0}))[0].size() == 0);
}

TEST_CASE("a warm call allocates nothing") {
  const Kernel add = adder();
  const Array a(f32, {100});
  const Array c(f32, {100});
  add.into({a, a}, {c});
  const std::int64_t before = testing::allocations();
  add.into({a, a}, {c});
  CHECK(testing::allocations() == before);
}

TEST_CASE("a dimension can come from an output or from the options") {
  const Kernel kernel = generator(report_workers);
  CHECK(kernel.run({}, {.dimensions = {{"n", 5}}})[0].size() == 5);
  CHECK(refusal([&] { kernel(); }) == "cannot call generate: the arguments' shapes do not fix dimension n");
  const Array c(i64, {2});
  kernel.into({}, {c}, {.threads = 1});
  CHECK(elements<std::int64_t>(c) == std::vector<std::int64_t>{1, 1});
}

TEST_CASE("the call's thread count overrides the kernel's") {
  const auto workers = [](int built, int called) {
    const Array c(i64, {1});
    generator(report_workers, {}, built).into({}, {c}, {.threads = called});
    return c.values<std::int64_t>()[0];
  };
  CHECK(workers(3, 0) == 3);
  CHECK(workers(3, 7) == 7);
  CHECK(workers(0, 0) >= 1);
  CHECK(workers(0, INT32_MAX) == 512);
  CHECK(refusal([&] { workers(0, -2); }) == "cannot call generate: it cannot run on -2 threads");
}

TEST_CASE("unfit outputs are refused before anything is written") {
  const Array constant = Array::of<float>({}, {1});
  const Kernel add = adder(constant);
  std::vector<float> memory(8, 7);
  const auto part = [&](int start, int size) { return Array::view(f32, {size}, memory.data() + start); };
  const auto refusal_of = [&](ArraySpan outputs) {
    return refusal([&] { add.into({part(0, 2), part(2, 2)}, outputs); });
  };

  CHECK(refusal_of({}) == "cannot call add: it takes 1 output (c), but got 0");
  CHECK(refusal_of({part(4, 3)}).starts_with("cannot call add: n is 2 by a but 3 by c"));
  CHECK(refusal_of({Array(i32, {2})}) == "cannot call add: output c is i32[2] where f32[n] is wanted");
  CHECK(refusal_of({part(3, 2)}) == "cannot call add: output c overlaps input b by 4 bytes");
  CHECK(refusal_of({Array::view(f32, {2}, std::as_const(memory).data() + 4)}) ==
        "cannot call add: output c is a view of const memory");
  CHECK(refusal([&] { add.into({part(0, 1), part(0, 1)}, {Array::view(f32, {1}, constant.mutable_data())}); }) ==
        "cannot call add: output c overlaps one of the kernel's constants by 4 bytes");
  CHECK(memory == std::vector<float>(8, 7));

  CHECK_NOTHROW(add.into({part(0, 2), part(2, 2)}, {part(4, 2)}));
  CHECK_NOTHROW(add.into({part(0, 0), part(0, 0)}, {part(0, 0)}));
}

TEST_CASE("a caller's scratch may have any alignment") {
  const Kernel add = adder();
  const Array a = Array::of({16}, std::vector<float>(16, 1));
  const std::int64_t bytes = add.scratch_bytes({a, a}, {.threads = 3});
  CHECK(bytes == 16 * 4 + 3 * 64 + 63);
  for (int offset = 0; offset < 64; ++offset) {
    const Array memory(u8, {offset + bytes});
    const std::span scratch = std::as_writable_bytes(memory.mutable_values<std::uint8_t>()).subspan(offset);
    CHECK(add.run({a, a}, {.threads = 3, .scratch = scratch})[0].values<float>()[15] == 2);
    CHECK(static_cast<const float*>(memory.data())[offset == 0 ? 0 : 16] == 2);
  }
}

TEST_CASE("scratch that is too small, shared or impossible is refused") {
  const Kernel add = adder();
  const Array a(f32, {16});
  std::vector<std::byte> small(100);
  CHECK(refusal([&] { add.run({a, a}, {.threads = 1, .scratch = small}); }) ==
        "cannot call add: it needs 191 bytes of scratch memory, but got 100");
  CHECK(refusal([&] { add.run({a, a}, {.scratch = std::as_writable_bytes(a.mutable_values<float>())}); }) ==
        "cannot call add: the scratch memory overlaps input a by 64 bytes");

  const Kernel greedy = generator(report_workers, number(INT64_MAX / 2));
  const Array c(i64, {1});
  CHECK(refusal([&] { greedy.into({}, {c}, {.threads = 1}); }) ==
        "cannot call generate: cannot allocate 4611686018427387903 bytes of scratch memory when n = 1");
  CHECK(refusal([&] { greedy.into({}, {c}, {.threads = 3}); }).ends_with("overflows 64 bits when n = 1"));
}

TEST_CASE("the first fault fails the call") {
  const Kernel kernel = generator([](Call* call, void* const*, const std::int64_t*) {
    embedded::record_fault(call, 1, -9);
    embedded::record_fault(call, 0, 4);
  });
  CHECK(refusal([&] { kernel.into({}, {Array(i64, {2})}); }) ==
        "generate failed: table is read out of bounds at -9 when n = 2");
}

TEST_CASE("the caller's rounding mode does not reach a kernel, and is restored") {
  const Kernel add = adder();
  const Array one = Array::of({1000}, std::vector<float>(1000, 1));
  const Array tiny = Array::of({1000}, std::vector<float>(1000, 1e-20F));
  std::fesetround(FE_UPWARD);
  const Array sum = add.run({one, tiny}, {.threads = 4})[0];
  const volatile float left = 1;
  const volatile float outside = left + 1e-20F;
  std::fesetround(FE_TONEAREST);
  CHECK(elements<float>(sum) == elements<float>(one));
  CHECK(outside > 1);
}

TEST_CASE("many threads can call one kernel") {
  const Kernel add = adder();
  std::atomic<int> wrong = 0;
  std::vector<std::jthread> callers(32);
  for (int caller = 0; caller < std::ssize(callers); ++caller) {
    callers[caller] = std::jthread([&, caller] {
      const int size = 100 + 50 * caller;
      const Array a = Array::of({size}, std::vector<float>(size, caller));
      for (int i = 0; i < 200; ++i) wrong += elements<float>(add(a, a)[0]) != std::vector<float>(size, 2 * caller);
    });
  }
  callers.clear();
  CHECK(wrong == 0);
}

}  // namespace
}  // namespace tenloom::runtime_tests
