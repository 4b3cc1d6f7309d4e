// The whole interface in the form that users first meet it.

#include <doctest/doctest.h>

#include <filesystem>

#include <tenloom/tenloom.hpp>

#include "runtime/files.hpp"
#include "tests/support/arrays.hpp"

using namespace tenloom;
using testing::first_difference;
using testing::whole_numbers;

TEST_CASE("a product and a convolution, from files to files") {
  const TemporaryFolder folder;
  const std::filesystem::path before = std::filesystem::current_path();
  std::filesystem::current_path(folder.path());
  save_npy("a.npy", whole_numbers(f32, {37, 256}, 1));
  save_npy("b.npy", whole_numbers(f32, {256, 128}, 2));
  save_npy("w.npy", whole_numbers(f32, {8, 64, 3, 3}, 3));

  // NOLINTBEGIN(misc-const-correctness, performance-unnecessary-value-param)
  DimExpr n = dim("n");
  TenExpr a = placeholder("a", f32, {n, 256});
  TenExpr b = placeholder("b", f32, {256, 128});
  Axis k = reduce_axis("k", 256);
  TenExpr c = compute("c", {n, 128}, [&](Expr i, Expr j) { return sum(a(i, k) * b(k, j), {k}); });
  Function mm("mm", {a, b}, {c});

  Kernel automatic = jit(mm);

  Schedule s(mm);
  auto [io, ii] = s[c].split(c.axis(0), 6);
  auto [jo, ji] = s[c].split(c.axis(1), 16);
  s[c].reorder({io, jo, k, ii, ji}).unroll(ii).vectorize(ji).parallel(io);
  Kernel by_hand = jit(s);

  Array x = load_npy("a.npy"), y = load_npy("b.npy");
  std::vector<Array> out = by_hand(x, y);
  by_hand.into({x, y}, out);
  save_npy("c.npy", out[0]);
  std::string source = emit_cpp(s);

  TenExpr image = placeholder("image", f32, {1, 64, 56, 56});
  TenExpr weights = constant("weights", load_npy("w.npy"));
  TenExpr feature = relu(conv2d_nchw(image, weights, {.stride = 1, .padding = 1}));
  // NOLINTEND(misc-const-correctness, performance-unnecessary-value-param)

  const Array expected = evaluate(mm, {x, y})[0];
  CHECK(first_difference(load_npy("c.npy"), expected) == "");
  CHECK(first_difference(automatic(x, y)[0], expected) == "");
  CHECK(first_difference(jit(s, {.backend = Backend::cpp})(x, y)[0], expected) == "");
  CHECK(source.find("extern \"C\" int mm(const float* a, const float* b, float* c, int64_t n)") != std::string::npos);
  CHECK(emit_llvm(s).find("define") != std::string::npos);

  const Function layer("layer", {image}, {feature});
  const Array pixels = whole_numbers(f32, {1, 64, 56, 56}, 4);
  CHECK(first_difference(jit(layer)(pixels)[0], evaluate(layer, {pixels})[0]) == "");
  std::filesystem::current_path(before);
}
