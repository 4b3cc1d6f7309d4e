#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>

#include "runtime/files.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/random_programs.hpp"
#include "tests/support/refusals.hpp"

namespace tenloom::testing {
namespace {

void check_round_trip(const Program& program) {
  const std::string text = to_text(program);
  INFO(text.substr(0, 3000));
  const Program read = parse(text).back();
  CHECK((read.function() == program.function()));
  CHECK((read.schedule() == program.schedule()));
  CHECK(to_text(read) == to_text(parse(to_text(read))));
}

Function body_of(const std::string& statements) {
  return parse("def f(a: f32[n], b: i32[n]) -> y {\n" + statements + "\n}").back().function();
}

Array value_of(const std::string& expression) {
  return evaluate(parse("def f() -> y { y[] = " + expression + " }").back().function(), {})[0];
}

template <class T>
void check_value(const std::string& expression, T expected) {
  INFO(expression);
  CHECK(first_difference(value_of(expression), Array::of<T>({}, {expected})) == "");
}

const char* const product_text = R"(# A comment.
def mm(a: f32[n, 256], b: f32[256, 128]) -> c {
  c[i: n, j: 128] = sum(k: 256, a[i, k] * b[k, j])
}

schedule mm {
  c.split(i, 6) -> io, ii
  c.split(j, 16) -> jo, ji
  c.reorder(io, jo, k, ii, ji)
  c.unroll(ii); c.vectorize(ji); c.parallel(io)
}
)";

TEST_CASE("text and C++ give the same function and schedule") {
  const TenExpr a = placeholder("a", f32, {dim("n"), 256});
  const TenExpr b = placeholder("b", f32, {256, 128});
  const Axis k = reduce_axis("depth", 256);
  const TenExpr c =
      compute("c", {dim("n"), 128}, [&](const Expr& i, const Expr& j) { return sum(a(i, k) * b(k, j), {k}); });
  Schedule s(Function("mm", {a, b}, {c}));
  const auto [io, ii] = s[c].split(c.axis(0), 6);
  const auto [jo, ji] = s[c].split(c.axis(1), 16);
  s[c].reorder({io, jo, k, ii, ji}).unroll(ii).vectorize(ji);
  const Module module = parse(product_text);
  CHECK((*module.back().schedule() != s));
  s[c].parallel(io);
  CHECK((*module.back().schedule() == s));
}

TEST_CASE("equality sees every difference but axis names and the spelling of indices") {
  const Function f = body_of("y[i: n] = sum(k: 3, a[(i + k) % n] * 2)");
  CHECK((f == body_of("y[p: n] = sum(q: 3, a[(q + p + 0) % n] * 2.0)")));
  for (const char* other : {"y[i: n] = sum(k: 4, a[(i + k) % n] * 2)", "y[i: n] = max(k: 3, a[(i + k) % n] * 2)",
                            "y[i: n] = sum(k: 3, a[(i - k) % n] * 2)", "y[i: n] = sum(k: 3, a[(i + k) % n] * 3)",
                            "y[i: n] = sum(k: 3, 2 * a[(i + k) % n])"}) {
    CHECK((f != body_of(other)));
  }
}

TEST_CASE("literals, precedence and let") {
  check_value<std::int64_t>("1 + 2 * 3 - -4 % 3", 5);
  check_value<std::int64_t>("10 - 4 - 3 | 1 << 4 + 1", 35);
  check_value<std::int64_t>("-7 / 2 + 0x10", 12);
  check_value<std::int64_t>("-9223372036854775808", INT64_MIN);
  check_value<std::uint64_t>("u64(18446744073709551615)", UINT64_MAX);
  check_value<bool>("3 > 2 && !(1 >= 2) || false", true);
  check_value<double>("f64(0.1) + .5 + 2. + 1e-3", 0.1 + .5 + 2. + 1e-3);
  // Rounding this to f64 first would land on a tie, and then on 1.
  check_value<float>("1.00000005960464477539062500000001", 1.00000012F);
  check_value<double>("f64(1) * sqrt(2.0) / sqrt(4)", std::sqrt(2.0) / 2);
  check_value<float>("1e-40", 1e-40F);
  check_value<float>("1e39", INFINITY);
  check_value<double>("f64(1e-99999)", 0);
  check_value<std::uint8_t>("saturate(u8, 300)", 255);
  check_value<std::int64_t>("let(info = 3, nano = info * 2, info + nano)", 9);
  check_value<std::int64_t>(
      "let(t = reduce(k: 1..5, [k, k], [0, 1], [a, b, c, d] -> [a + c, b * d]), t[0] * 100 + t[1])", 1024);
}

TEST_CASE("a def calls an earlier one, hides an operator, and gives tuples") {
  const Module module = parse(R"(
    def early(x: f32[p]) -> y { y = relu(x) }
    def relu(x: f32[p + 1], scale: f32[]) -> head, rest { head[] = x[0]; rest[i: p] = x[i + 1] * scale[] }
    def iota() -> y { y[i: count] = f32(i) }
    def f(x: f32[2 * n + 1]) -> first, total, same {
      first, rest = relu(x, 10)
      sum = early(rest) + iota(count=2 * n)
      total[] = sum(k: extent(sum, 0), sum[k])
      same = first
    })");
  const std::vector<Array> out = jit(module.back())(Array::of<float>({3}, {7, -1, 2}));
  CHECK(out[0].values<float>()[0] == 7);
  CHECK(out[1].values<float>()[0] == 21);
  CHECK(out[2].values<float>()[0] == 7);
  CHECK(jit(module["iota"]).run({}, {.dimensions = {{"count", 3}}})[0].values<float>()[2] == 2);
  CHECK_REFUSED(module["itoa"], "did you mean `iota`?");
}

TEST_CASE("dimensions keep the order of the text, and printing keeps that and the built-ins that a def hides") {
  const Module module = parse(R"(
    def max(x: f32[n]) -> m { m[] = max(k: n, x[k]) }
    def f(steps: dim, x: f32[rows * columns]) -> y, w { y = relu(x) - max(x) + f32(steps); w = constant(f32, [1], [-nan]) })");
  CHECK(module.back().function().dimensions() == std::vector<std::string>{"steps", "rows", "columns"});
  CHECK(module.back().function()["w"].same_as(module.back().function().outputs()[1]));
  CHECK((parse(to_text(module)).back().function() == module.back().function()));
  CHECK(occurrences(to_text(module), "-nan") == 1);
}

TEST_CASE("a text as editors save it means the same") {
  const Schedule clean = *parse(product_text).back().schedule();
  for (const char* line_end : {"\r\n", "\r", " \t\n\n", " # grüße, 日本語\n", "\xC2\xA0\n"}) {
    std::string text = "\xEF\xBB\xBF";
    for (const char c : std::string_view(product_text)) text += c == '\n' ? line_end : std::string(1, c);
    CHECK((*parse(text).back().schedule() == clean));
    CHECK((*parse(text.substr(0, text.rfind('}') + 1)).back().schedule() == clean));
  }
  CHECK_REFUSED(parse(std::string_view("\xFF\xFE"
                                       "d\0e\0",
                                       6)),
                "may be UTF-16");
}

TEST_CASE("an error shows its place, its line and a remedy") {
  CHECK(error_of([] { parse("def f(weights: f32[4]) -> b {\r\n\tb[i: 4] = weihgts[i] # é\r\n}", "dir/é.ten"); }) ==
        "dir/é.ten:2:12: error: unknown name `weihgts`\n   b[i: 4] = weihgts[i] # é\n             ^\n  help: did you "
        "mean `weights`?");
  const std::pair<const char*, const char*> mistakes[] = {
      {"y[i: n] = a[i] + b[i]", "2:16: error: `+` cannot mix f32 (from a) and i32 (from b)"},
      {"y[i: n] = a[i, i]", "2:11: error: a: f32[n] takes 1 index, not 2"},
      {"y[i: n] = a", "read one element, as a[...]"},
      {"y[i: n] = a[i + 1]", "2:1: error: y reads a out of bounds"},
      {"y[i: n] = (a[i]", "expected an operator or `)`, but found `}`"},
      {"y[i: n] = a[i] ** 2", "a power is written pow(x, y)"},
      {"y[i: n] = a[i] \xE2\x88\x92 1",
       "2:16: error: expected a statement or `}`, but found a character that is not ASCII"},
      {"y[i: n] = a[i] * 2.0f", "needs no suffix"},
      {"y[i] = a[i]", "an axis is written i: n"},
      {"y[i: n, i: n] = a[i]", "i is listed twice"},
      {"y = sqr(a)", "did you mean `sqrt`?"},
      {"y = sum(a[0])", "sum needs an axis"},
      {"y = a(0)", "a is a tensor, not a function"},
      {"y = pad(a, befor=[1])", "did you mean `before`?"},
      {"y = matmul(a)", "matmul needs its argument b"},
      {"y[i: n] = a[i] // 2", "a comment starts with #"},
      {"y[i: n, j: i + 1] = a[i]", "an extent cannot depend on the axis i"},
      {"y[i: n] = sum(k: i + 1, a[k])", "a size cannot depend on the axis i"},
      {"y[] = let(p = [1, 2], q = [p, p], 1)", "a tuple cannot hold a tuple"},
      {"y = a\ndef g() -> z { z = 1", "3:1: error: expected a statement or `}`, but found `def`"},
      {"y = a + 1 } schedule f {\n y.tensorize(i)", "3:2: error: cannot tensorize"},
      {"y[i: 999, j: 999] = 1.0 } schedule f { y.unroll(i)\n y.unroll(j)", "3:2: error: cannot write out axis j"},
      {"y = a } def g(a: f32[n + 3]) -> y { y = a } def h(a: f32[2]) -> y { y = g(a)", "dimension n of g would be -1"},
      {"y = a; y = a", "2:8: error: y is already defined"},
      {"z = a", "1:32: error: no statement defines the output y"},
      {"t[i: m] = 1.0; y = a", "unknown dimension `m`"},
      {"y, z = a", "the left has 2 names, but the right gives 1"},
      {"y = b + 0.5", "the literal 0.5 does not fit i32"},
      {"y = b + 99999999999999999999", "does not fit 64 bits"},
      {"y = constant(\"missing.npy\")", "2:14: error: "},
      {"y = constant(f32, [2], [1])", "needs 2 values, but has 1"},
      {"y = a } schedule f { y.paralel(i)", "did you mean `parallel`?"},
      {"y = a } schedule f { y.split(i)", "split takes 2 arguments, not 1"},
      {"y = a } schedule f { y.split(i, 4) y.unroll(i)",
       "2:45: error: cannot use axis i of stage y: i was split into io and ii"},
      {"t = a; y = t; u = a } schedule f { u.parallel(i)", "unknown tensor `u`"},
      {"t = a + 1; y = t * 2 } schedule f {\n t.vectorize(i)", "3:2: error: cannot vectorize axis i of stage t"},
      {"t = a + 1; u = t * 2; y = t + u } schedule f {\n t.compute_at(y, i)", "3:2: error: cannot compute stage t"},
  };
  for (const auto& mistake : mistakes)
    CHECK_REFUSED(jit(parse(fmt::format("def f(a: f32[n], b: i32[n]) -> y {{\n{}\n}}", mistake.first)).back()),
                  mistake.second);
  CHECK_REFUSED(parse("# nothing"), "expected `def`, but the text ends");
  CHECK(error_of([] { body_of("y = a" + std::string(5000, ' ') + "? " + std::string(5000, 'x')); }).size() < 400);
}

TEST_CASE("limits are refused, and a flat chain is no nesting") {
  CHECK_REFUSED(body_of("y = " + std::string(100'000, '(') + "a"), "brackets nest more than 200 deep");
  std::string doubling = "def f0(a: f32[1]) -> y { y = a + 1 }\n";
  for (int i = 1; i < 30; ++i) doubling += fmt::format("def f{0}(a: f32[1]) -> y {{ y = f{1}(f{1}(a)) }}\n", i, i - 1);
  CHECK_REFUSED(parse(doubling), "would pass the limit");

  std::string chain = "y[i: n] = " + std::string(1000, '-') + "b[i]";
  for (int i = 0; i < 20'000; ++i) chain += " + 1";
  const Function f = body_of(chain);
  CHECK(evaluate(f, {Array(f32, {1}), Array::of<int>({1}, {5})})[0].values<int>()[0] == 20'005);
  check_round_trip(f);
}

TEST_CASE("every cut of a text is refused or read, and never crashes") {
  const std::string text = product_text;
  int refused = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    for (const std::string& damaged : {text.substr(0, at), text.substr(0, at) + text.substr(at + 1),
                                       text.substr(0, at) + "\xFF`\"\\" + text.substr(at)}) {
      const std::string error = error_of([&] { parse(damaged); });
      CHECK((error.empty() || error.starts_with("text:")));
      refused += error.empty() ? 0 : 1;
    }
  }
  CHECK(refused > text.size() * 2);
}

TEST_CASE("awkward functions print as text that reads back equal") {
  const DimExpr inf = dim("inf");
  const TenExpr a = placeholder("a `b`\n", f64, {dim("i"), inf}, {.strided = true});
  const TenExpr t = constant("t", Array::of<float>({2, 2}, {NAN, -INFINITY, -0.0F, 1e-40F}));
  const Axis k = reduce_axis("i", 1, dim("k") + 1);
  const std::vector<TenExpr> pair =
      compute_tuple({"sum", "größe"}, a.shape(), {"x", "x"}, [&](const std::vector<Expr>& at) {
        Expr shared = a(at);
        for (int i = 0; i < 300; ++i) shared = max(shared * shared, -cast(f64, t(at[0] % 2, 1))) - (shared - HUGE_VAL);
        const auto moments = reduce({cast(f32, k), 1}, {k}, {0, cast(u8, 0)},
                                    [](const auto& x, const auto& y) { return std::vector{x[0] + y[0], x[1] ^ y[1]}; });
        return std::vector{shared, select((moments[0] < 2) == true, sum(moments[1], {reduce_axis("k", 2)}, u8),
                                          bitcast(u8, cast(i8, argmin(-k, {k}))))};
      });
  check_round_trip(Function("def", {a}, {pair[1], pair[0], a, t}).overwriting(pair[0], a));
}

TEST_CASE("random programs and schedules, and automatic ones, print as text that reads back equal") {
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    INFO("seed ", seed);
    Dice dice(seed);
    const Function function = random_function(dice);
    check_round_trip(random_schedule(function, dice));
    check_round_trip(auto_schedule(function));
  }
}

TEST_CASE("a saved automatic schedule, with its constants, runs to the same bits") {
  const TenExpr x = placeholder("x", f32, {1, 8, 13, 13});
  const Function f("layer", {x},
                   {relu(conv2d_nchw(x, constant("w", random_values(f32, {20, 8, 3, 3}, 1)), {.padding = 1}))});
  const TemporaryFolder folder;
  save_text(folder.path() / "läyer.ten", auto_schedule(f));
  const Module saved = load_text(folder.path() / "läyer.ten");
  CHECK(saved.files().size() == 2);
  CHECK(emit_loops(saved.back()) == emit_loops(f));
  const Array image = random_values(f32, {1, 8, 13, 13}, 2);
  CHECK(first_difference(jit(saved.back())(image)[0], jit(f)(image)[0]) == "");
  CHECK(occurrences(to_dot(f), " -> ") == 4);
}

TEST_CASE("a size that is long, or that has vast numbers in it, reads back") {
  for (const char* body : {"slice(x, [h - 7, w / 2], [h, w - 1099511627776])",
                           "slice(slice(slice(x, [h - 7], [w]), [w - 5], [h - 2]), [h - w], [9])"}) {
    const Function function = parse(std::string("def f(x: f32[h, w]) -> y { y = ") + body + " }").back().function();
    CHECK(parse(to_text(function)).back().function() == function);
  }
  CHECK(to_string(parse("def f(x: u8[4294967296 * n]) -> y { y = x }").back().function().inputs()[0].shape()) ==
        "[4294967296 * n]");
  CHECK_REFUSED(parse("def f(x: f32[n]) -> y { y = pad(x, [1152921504606846976], [1152921504606846976]) }"),
                "too large");
}

}  // namespace
}  // namespace tenloom::testing
