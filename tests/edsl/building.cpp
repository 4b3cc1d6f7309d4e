// What is checked while a program is built: sizes, types, axes and reads.

#include "edsl/nodes.hpp"
#include "tests/edsl/checks.hpp"

namespace tenloom::testing {
namespace {

enum class Reads : std::uint8_t { proved, guarded, size_condition, checked };

/// The costliest way in which a read of `stage` is kept in bounds.
Reads reads_of(const TenExpr& stage) {
  const ReadSafety& safety = stage->as<Compute>()->safety;
  for (const auto& [read, checked_axes] : safety.speculative) {
    if (!checked_axes.empty()) return Reads::checked;
  }
  if (!safety.conditions.empty()) return Reads::size_condition;
  return safety.speculative.empty() ? Reads::proved : Reads::guarded;
}

TenExpr stage(const DimExpr& extent, const std::function<Expr(const Expr&)>& element) {
  return compute("y", {extent}, element);
}

}  // namespace

TEST_CASE("sizes have a normal form") {
  const DimExpr n = dim("n");
  const DimExpr m = dim("m");
  CHECK(n + n == 2 * dim("n"));
  CHECK((n + 1) * (n - 1) == n * n - 1);
  CHECK((4 * n + 6) / 2 == 2 * n + 3);
  CHECK(n != m);
  CHECK(min(n, n + 1) == n);
  CHECK(max(n, m) == max(m, n));
  CHECK((n - n + 3).as_constant() == 3);
  CHECK_FALSE(n.as_constant());
  CHECK(DimExpr(-7) / 2 == -4);
  CHECK(DimExpr(-7) % 2 == 1);
  CHECK(DimExpr(7) % -2 == -1);
  CHECK(n / 0 == 0);
  CHECK(n % 0 == 0);
  CHECK(to_string(2 * n - m + 1) == "2 * n - m + 1");
  CHECK_REFUSED(DimExpr(INT64_MAX) + 1, "overflows");
  CHECK_REFUSED(dim(""), "needs a name");
}

TEST_CASE("shapes are indexed, sliced and concatenated") {
  const DimExpr n = dim("n");
  const ShapeExpr shape = ShapeExpr{n, 3} + ShapeExpr() + ShapeExpr{4};
  CHECK(to_string(shape) == "[n, 3, 4]");
  CHECK(shape[0] == n);
  CHECK(shape[-1] == 4);
  CHECK(shape.slice(1, 3) == ShapeExpr{3, 4});
  CHECK(shape.size() == 12 * n);
  CHECK(ShapeExpr().size() == 1);
  CHECK(placeholder("a", f32, shape).shape() == shape);
  CHECK_REFUSED(shape[3], "shape [n, 3, 4] has no axis 3");
  CHECK_REFUSED(shape.slice(2, 4), "has no axes 2..4");
  CHECK_REFUSED(placeholder("a", f32, {2, -1}), "a has a negative extent: its shape is [2, -1]");
  CHECK_REFUSED(placeholder("a", f32, {1 << 30, 1 << 30}), "a is too large");
  CHECK_REFUSED(placeholder("a", f32, std::vector<DimExpr>(33, 1)), "a has rank 33");
  CHECK_REFUSED(reduce_axis("k", 5, 2), "axis k runs from 5 to 2");
}

TEST_CASE("a literal takes the type of its neighbour") {
  const Expr byte = cast(u8, 1);
  check_value<std::int64_t>(3, 3);
  check_value<float>(0.1, 0.1F);
  check_value<double>(cast(f64, 1) * 0.1, 0.1);
  check_value<double>(cast(f64, 1) * (Expr(1.0) / 3), 1.0 / 3);
  check_value<double>(cast(f64, 1) * select(byte > 0, 0.1, 2), 0.1);
  check_value<std::uint8_t>(byte + 254.0, 255);
  check_value<std::uint64_t>(cast(u64, 0) + UINT64_MAX, UINT64_MAX);
  check_value<std::int64_t>(Expr(INT64_MIN) + cast(i64, 1), INT64_MIN + 1);
  // By way of f64 this would land on a tie, and round down.
  check_value<float>(cast(f32, 0) + ((1LL << 60) + (1LL << 36) + 1), 0x1.000002p60F);
  CHECK_REFUSED(byte + 256, "the literal 256 does not fit u8");
  CHECK_REFUSED(byte + -1, "the literal -1 does not fit u8");
  CHECK_REFUSED(byte * 0.5, "the literal 0.5 does not fit u8");
  CHECK_REFUSED(byte / 2.0, "ambiguous");
}

TEST_CASE("operations refuse types that they do not take") {
  const Expr real = placeholder("a", f32, {})();
  const Expr whole = placeholder("b", i32, {})();
  CHECK((real < 1).dtype() == boolean);
  CHECK_REFUSED(real + whole, "`+` cannot mix f32 (from a) and i32 (from b)");
  CHECK_REFUSED(real + whole, "cast(f32, x)");
  CHECK_REFUSED(select(real < 0, real, whole), "`select` cannot mix");
  CHECK_REFUSED(select(whole, 1, 2), "must be a bool, not i32 (from b)");
  CHECK_REFUSED(exp(whole), "`exp` takes floats, not i32");
  CHECK_REFUSED(real & real, "`&` takes integers or bools, not f32");
  CHECK_REFUSED(real << 1, "`<<` takes integers, not f32");
  CHECK_REFUSED(!whole, "`!` takes bools, not i32");
  CHECK_REFUSED((real < 0) + (real < 1), "`+` takes numbers, not bool");
  CHECK_REFUSED(bitcast(i64, real), "cannot bitcast f32 (from a) to i64");
  CHECK_REFUSED(saturate(f32, whole), "saturate gives an integer type, not f32");
  CHECK_REFUSED(apply(Op::add, {real}), "`+` takes 2 operands, not 1");
}

TEST_CASE("indices and axes are checked") {
  const TenExpr a = placeholder("a", f32, {4, 5});
  const Axis k = reduce_axis("k", 5);
  const TenExpr rows = stage(4, [&](const Expr& i) { return sum(a(i, k), {k}); });
  CHECK(rows.axis("k").same_as(k));
  CHECK(rows.axis(-1).same_as(rows.axis("i")));
  CHECK_REFUSED(a(1), "a: f32[4, 5] takes 2 indices, not 1");
  CHECK_REFUSED(a(1, 0.5), "index 1 of a is f32, not an integer");
  CHECK_REFUSED(compute("y", {4, 5}, [](const Expr& i) { return i; }),
                "y has shape [4, 5], so its function must take 2");
  CHECK_REFUSED(stage(4, [&](const Expr& i) { return a(i, k); }), "y uses axis k outside any reduction over it");
  CHECK_REFUSED(stage(4, [&](const Expr&) { return a(rows.axis(0), 0); }), "y uses axis i outside the stage");
  CHECK_REFUSED(sum(a(0, 0), {rows.axis(0)}), "cannot reduce over i, which is a spatial axis");
  CHECK_REFUSED(sum(a(0, k), {k, k}), "lists axis k twice");
  CHECK_REFUSED(rows.axis("z"), "its axes are: i, k");
  CHECK_REFUSED(rows.axis(1), "y: f32[4] has no axis 1");
  CHECK_REFUSED(a.axis(0), "a is an input");
}

TEST_CASE("a function knows its tensors and dimensions") {
  const TenExpr a = placeholder("a", f32, {dim("n"), dim("m")});
  const TenExpr once = a + 1;
  const TenExpr twice = once + 1;
  const Function function("f", {a}, {twice});
  CHECK(function.dimensions() == std::vector<std::string>{"n", "m"});
  CHECK(function["add"].same_as(twice));
  CHECK(function["add_2"].same_as(once));
  CHECK_REFUSED(function["b"], "f has no tensor named b");
  CHECK_REFUSED(Function("f", {}, {once}), "f depends on a: f32[n, m], which is not among its inputs");
  CHECK_REFUSED(Function("f", {once}, {twice}), "input add of f is not a placeholder");
  CHECK_REFUSED(Function("f", {a, a}, {once}), "f has two inputs named a");
  CHECK_REFUSED(Function("f", {a}, {}), "f has no outputs");
}

TEST_CASE("reads that are in bounds for all sizes are proved") {
  const DimExpr n = dim("n");
  const TenExpr x = placeholder("x", f32, {n});
  const TenExpr table = placeholder("table", f32, {256});
  const TenExpr bytes = placeholder("bytes", u8, {n});
  const TenExpr places = placeholder("places", i64, {n});
  const Axis k = reduce_axis("k", 3);
  CHECK(reads_of(stage(n, [&](const Expr& i) { return x(n - 1 - i); })) == Reads::proved);
  CHECK(reads_of(stage(n, [&](const Expr& i) { return x((i + 1) % n); })) == Reads::proved);
  CHECK(reads_of(stage(2 * n, [&](const Expr& i) { return x(i / 2); })) == Reads::proved);
  CHECK(reads_of(stage(n - 2, [&](const Expr& i) { return sum(x(i + k), {k}); })) == Reads::proved);
  CHECK(reads_of(stage(n, [&](const Expr& i) { return table(bytes(i)); })) == Reads::proved);
  CHECK(reads_of(stage(n, [&](const Expr& i) { return table(places(i) & 255); })) == Reads::proved);
  CHECK(reads_of(stage(n, [&](const Expr& i) { return x(clamp(places(i), 0, n - 1)); })) == Reads::proved);
  CHECK(reads_of(stage(n, [&](const Expr& i) { return select(i > 0, x(i - 1), 0); })) == Reads::guarded);
  CHECK(reads_of(stage(n, [&](const Expr& i) { return i == n - 1 || x(i + 1) > 0; })) == Reads::guarded);
}

TEST_CASE("the operators' reads need no checks") {
  const TenExpr images = placeholder("images", f32, {dim("n"), 6, dim("h"), dim("w")});
  const TenExpr weights = placeholder("weights", f32, {4, 3, dim("r"), 3});
  CHECK(reads_of(pad(images, {.before = {0, 1, dim("p"), 0}, .after = {1, 0, 2, 0}})) == Reads::guarded);
  CHECK(reads_of(conv2d_nchw(images, weights, {.stride = {2, 3}, .padding = 1, .dilation = 2, .groups = 2})) ==
        Reads::proved);
  CHECK(reads_of(matmul(weights, placeholder("b", f32, {1, 3, dim("m")}))) == Reads::proved);
}

TEST_CASE("a read that depends on the sizes is checked at the call") {
  const TenExpr x = placeholder("x", f32, {dim("n")});
  const TenExpr y = stage(dim("m"), [&](const Expr& i) { return x(2 * i + 1); });
  CHECK(reads_of(y) == Reads::size_condition);
  const Function function("f", {x}, {y});
  const Array four = Array::of<float>({4}, {1, 2, 3, 4});
  CHECK(first_difference(evaluate(function, {four}, {{"m", 2}})[0], Array::of<float>({2}, {2, 4})) == "");
  CHECK(evaluate(function, {Array(f32, {0})}, {{"m", 0}})[0].size() == 0);
  CHECK_REFUSED(evaluate(function, {four}, {{"m", 3}}),
                "y reads x out of bounds: axis 0 has extent n, and the index reaches 2 * m - 1 when n = 4, m = 3");
}

TEST_CASE("a read whose index comes from data is checked as it runs") {
  const TenExpr x = placeholder("x", f32, {3});
  const TenExpr places = placeholder("places", i32, {2});
  const TenExpr y = stage(2, [&](const Expr& i) { return x(places(i)); });
  CHECK(reads_of(y) == Reads::checked);
  const auto gather = [&](int first, int second) {
    return evaluate(Function("f", {x, places}, {y}),
                    {Array::of<float>({3}, {5, 6, 7}), Array::of<int>({2}, {first, second})});
  };
  CHECK(first_difference(gather(2, 0)[0], Array::of<float>({2}, {7, 5})) == "");
  CHECK_REFUSED(gather(0, 3), "y reads x out of bounds: axis 0 has extent 3, and the index reaches 3");
  CHECK_REFUSED(gather(-1, 9), "the index reaches -1");
}

TEST_CASE("a read that is surely out of bounds is refused with an offending index") {
  const DimExpr n = dim("n");
  const TenExpr x = placeholder("x", f32, {8});
  const TenExpr any = placeholder("any", f32, {n});
  const Axis k = reduce_axis("k", 3);
  CHECK_REFUSED(stage(8, [&](const Expr& i) { return x(i + 1); }),
                "y reads x out of bounds: axis 0 has extent 8, and the index reaches 8");
  CHECK_REFUSED(stage(8, [&](const Expr& i) { return x(i - 1); }), "reaches -1");
  CHECK_REFUSED(stage(8, [&](const Expr& i) { return sum(x(i + k), {k}); }), "reaches 9");
  CHECK_REFUSED(stage(20, [&](const Expr& i) { return x(i % 9); }), "reaches 8");
  CHECK_REFUSED(stage(8, [&](const Expr& i) { return select(i > 0, x(i - 2), 0); }), "reaches -1");
  CHECK_REFUSED(stage(n, [&](const Expr& i) { return any(i + 1); }), "has extent n, and the index reaches n");
  CHECK(stage(0, [&](const Expr& i) { return x(i + 100); }).shape() == ShapeExpr{0});
}

}  // namespace tenloom::testing
