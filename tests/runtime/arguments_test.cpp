#include "runtime/arguments.hpp"

#include "tests/runtime/helpers.hpp"
#include "tests/runtime/sizes.hpp"

namespace tenloom::runtime_tests {
namespace {

using Values = std::vector<std::int64_t>;

Size n() { return named("n", 0); }
Size m() { return named("m", 1); }

/// A function of n and m whose inputs, a and then b, are vectors of these lengths.
Signature taking(const Size& a, const Size& b) {
  return {.name = "f", .dimensions = {"n", "m"}, .inputs = {{"a", f32, {a}}, {"b", f32, {b}}}};
}

Values infer(const Signature& signature, std::int64_t a, std::int64_t b,
             const std::vector<DimensionValue>& given = {}) {
  return infer_dimensions(signature, std::vector{Array(f32, {a}), Array(f32, {b})}, given);
}

/// Why the call is refused.
std::string reason(const Signature& signature, std::int64_t a, std::int64_t b,
                   const std::vector<DimensionValue>& given = {}) {
  const std::string message = refusal([&] { infer(signature, a, b, given); });
  const std::string opening = "cannot call f: ";
  REQUIRE_MESSAGE(message.starts_with(opening), message);
  return message.substr(opening.size());
}

TEST_CASE("dimensions are inferred from linear extents, in any order") {
  CHECK(infer(taking(n(), m()), 3, 0) == Values{3, 0});
  CHECK(infer(taking(n() + number(2), number(2) * m()), 5, 8) == Values{3, 4});
  CHECK(infer(taking(m() * n(), m()), 12, 4) == Values{3, 4});
  CHECK(infer(taking(n() + m() / number(2), m() + number(1)), 5, 5) == Values{3, 4});
  CHECK(infer(taking(number(10) + number(-1) * n(), m() + m()), 7, 8) == Values{3, 4});
}

TEST_CASE("a dimension that no extent fixes must be given") {
  const std::string unfixed = "the arguments' shapes do not fix dimension n";
  CHECK(reason(taking(n() / number(2), m()), 3, 1) == unfixed);
  CHECK(reason(taking(n() * n(), m()), 9, 1) == unfixed);
  CHECK(reason(taking(m() * n(), m()), 0, 0) == unfixed);
  CHECK(infer(taking(n() / number(2), m()), 3, 1, {{"n", 7}}) == Values{7, 1});
}

TEST_CASE("a given dimension must exist, fit and not be negative") {
  const Signature signature = taking(n(), m());
  CHECK(reason(signature, 1, 1, {{"k", 1}}) == "it has no dimension named k");
  CHECK(reason(signature, 1, 1, {{"n", -1}}) == "dimension n cannot be negative, but is -1");
  CHECK(reason(signature, 1, 1, {{"n", 1}, {"n", 2}}) == "dimension n is given twice, as 1 and 2");
  CHECK(reason(signature, 1, 1, {{"n", 2}}).starts_with("n is 2 by the call's options but 1 by a"));
}

TEST_CASE("extents that do not fit are named with their values") {
  CHECK(reason(taking(n(), n()), 37, 41, {{"m", 0}}) ==
        "n is 37 by a but 41 by b: input b is f32[41] where f32[n] is wanted");
  CHECK(reason(taking(n(), number(4)), 1, 5, {{"m", 0}}) ==
        "input b is f32[5] where f32[4] is wanted: axis 0 has extent 5, but must have 4");
  CHECK(reason(taking(n() + number(1), n()), 3, 3, {{"m", 0}}) ==
        "input a is f32[3] where f32[n + 1] is wanted: axis 0 has extent 3, but must have 4 when n = 3, m = 0");
  CHECK(reason(taking(n() + number(2), m()), 1, 1).ends_with("no n of 0 or more makes n + 2 equal 1"));
  CHECK(reason(taking(m() * n(), m()), 7, 2).ends_with("no n of 0 or more makes m * n equal 7 when m = 2"));
  CHECK(reason(taking(n() * m(), m()), 1, 4, {{"n", INT64_MAX}}).starts_with("the extent n * m of a overflows"));
}

TEST_CASE("the number, types and ranks of inputs are checked") {
  const auto refusal_of = [](const std::vector<Array>& inputs) {
    return refusal([&] { infer_dimensions(taking(n(), m()), inputs); });
  };
  const Array good(f32, {2});
  CHECK(refusal_of({good}) == "cannot call f: it takes 2 inputs (a, b), but got 1");
  CHECK(refusal_of({good, Array(f64, {2})}) == "cannot call f: input b is f64[2] where f32[m] is wanted");
  CHECK(refusal_of({Array(f32, {}), good}) == "cannot call f: input a is f32[] where f32[n] is wanted");
}

TEST_CASE("a requirement holds if any of its sizes is at least 0") {
  Signature signature = taking(n(), m());
  signature.requirements = {{{number(-1) * n(), m() + number(-1)}, "b[0] is out of bounds"}};
  CHECK_NOTHROW(infer(signature, 0, 0));
  CHECK_NOTHROW(infer(signature, 2, 1));
  CHECK(reason(signature, 2, 0) == "b[0] is out of bounds when n = 2, m = 0");

  signature.requirements = {{{n() * number(INT64_MAX)}, "unused"}};
  CHECK(reason(signature, 2, 0) == "the size n * 9223372036854775807 overflows 64 bits when n = 2, m = 0");
}

TEST_CASE("outputs are allocated only if their shapes make sense") {
  const Signature signature{.name = "f", .dimensions = {"n"}, .outputs = {{"c", i16, {n() + number(-2), n()}}}};
  CHECK(extents(allocate_outputs(signature, Values{5})[0]) == Values{3, 5});
  CHECK(refusal([&] { allocate_outputs(signature, Values{1}); }) ==
        "cannot call f: the extent n + -2 of c is negative (-1) when n = 1");
  CHECK(refusal([&] { allocate_outputs(signature, Values{INT64_MAX}); }).starts_with("cannot call f: output c: i16["));
}

}  // namespace
}  // namespace tenloom::runtime_tests
