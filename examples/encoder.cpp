// One layer of a transformer's encoder, the size of BERT's, on seeded weights.
//
// usage: encoder [TOKENS], by default 128. Up to 16 tokens, it checks its results.

#include <exception>

#include <fmt/core.h>

#include <tenloom/tenloom.hpp>

#include "support.hpp"

using namespace tenloom;

namespace {

constexpr int width = 768;
constexpr int heads = 12;

Function encoder(int tokens, support::Seeded& seeded) {
  const auto linear = [&](const TenExpr& x, int outputs) {
    const TenExpr weights = seeded.weights({outputs, x.shape()[-1]});
    return dense(x, weights, seeded.bias({outputs}));
  };
  const auto normalise = [&](const TenExpr& x) {
    return layer_norm(x, {.weight = 1 + seeded.bias({width}), .bias = seeded.bias({width})});
  };
  const auto split_heads = [&](const TenExpr& x) { return swapaxes(reshape(x, {tokens, heads, -1}), 0, 1); };
  const auto join_heads = [&](const TenExpr& x) { return reshape(swapaxes(x, 0, 1), {tokens, width}); };

  const TenExpr input = placeholder("input", f32, {tokens, width});
  const TenExpr query = split_heads(linear(input, width));
  const TenExpr key = split_heads(linear(input, width));
  const TenExpr value = split_heads(linear(input, width));
  const TenExpr attended = normalise(input + linear(join_heads(attention(query, key, value)), width));
  const TenExpr output = normalise(attended + linear(gelu(linear(attended, 4 * width)), width));
  return {"encoder", {input}, {output}};
}

}  // namespace

int main(int count, char** arguments) try {
  const int tokens = count == 2 ? support::parse_size(arguments[1]) : 128;
  if (count > 2 || tokens == 0) {
    fmt::print(stderr, "usage: encoder [TOKENS]\n");
    return 2;
  }
  support::Seeded seeded;
  const Function layer = encoder(tokens, seeded);
  const Array input = seeded.array({tokens, width});
  support::run_and_time(layer, input);
  if (tokens > 16) return 0;
  support::compare(layer, input);
  support::prove(layer);
} catch (const std::exception& error) {
  fmt::print(stderr, "encoder: {}\n", error.what());
  return 1;
}
