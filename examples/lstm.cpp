// An LSTM over sequences of any length, with its gradient. One kernel serves every length, and a step along the
// gradient changes the loss by what the gradient says.

#include <fmt/format.h>

#include <cmath>
#include <tenloom/tenloom.hpp>

#include "support.hpp"

using namespace tenloom;

namespace {

constexpr int batch = 8;
constexpr int width = 32;

Function lstm_with_gradient() {
  const TenExpr weights = placeholder("weights", f32, {4 * width, 2 * width});
  const TenExpr xs = placeholder("xs", f32, {dim("steps"), batch, width});
  const TenExpr start = zeros({batch, width});
  const auto [last, all] = scan({start, start}, {xs}, [&](const Tensors& state, const Tensors& items) {
    const Tensors gates = split(dense(concatenate({items[0], state[0]}, 1), weights), 4, 1);
    const TenExpr cell = sigmoid(gates[1]) * state[1] + sigmoid(gates[0]) * tanh(gates[2]);
    const TenExpr hidden = sigmoid(gates[3]) * tanh(cell);
    return Scanned{{hidden, cell}, {hidden}};
  });
  const TenExpr loss = squared_error(all[0], xs);
  return {"lstm", {weights, xs}, {loss, differentiate(loss, weights)}};
}

}  // namespace

int main() {
  const Function function = lstm_with_gradient();
  support::prove(function);
  const Kernel lstm = jit(function);
  support::Seeded seeded;
  bool right = true;
  for (const std::int64_t steps : {1, 10, 500}) {
    const Array weights = seeded.array({4 * width, 2 * width}, 0.2F);
    const Array xs = seeded.array({steps, batch, width});
    const std::vector<Array> before = lstm(weights, xs);

    constexpr float rate = 0.1F;
    double expected = 0;
    auto weight = weights.mutable_values<float>().begin();
    for (const float slope : before[1].values<float>()) {
      *weight++ -= rate * slope;
      expected += rate * slope * slope;
    }
    const float loss = before[0].values<float>()[0];
    const double gain = loss - lstm(weights, xs)[0].values<float>()[0];
    fmt::print("{:3} steps: the loss {:.4f} fell by {:.6f}, and the gradient says {:.6f}\n", steps, loss, gain,
               expected);
    right &= std::abs(gain - expected) < 0.02 * expected;
  }
  return right ? 0 : 1;
}
