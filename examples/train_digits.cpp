// Trains a small convolutional network on 8x8 pictures of digits. A whole step is one kernel: it picks a batch, runs
// the network, finds the gradients, and updates the weights and their momenta in place.
//
// usage: train_digits IMAGES.npy LABELS.npy, with images [n, 64] from 0 to 16 and labels [n] from 0 to 9.

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>
#include <random>
#include <tenloom/tenloom.hpp>

using namespace tenloom;

namespace {

constexpr int batch = 32;
constexpr int epochs = 30;

const std::vector<std::vector<std::int64_t>> shapes = {{16, 1, 3, 3}, {16, 1, 1}, {32, 16, 3, 3},
                                                       {32, 1, 1},    {10, 512},  {10}};

TenExpr network(const TenExpr& images, const Tensors& w) {
  const TenExpr input = reshape(cast(f32, images) / 16, {-1, 1, 8, 8});
  const TenExpr first = relu(conv2d_nchw(input, w[0], {.padding = 1}) + w[1]);
  const TenExpr second = relu(conv2d_nchw(first, w[2], {.padding = 1}) + w[3]);
  return dense(flatten(max_pool2d(second, {.window = 2})), w[4], w[5]);
}

Tensors parameters(const std::string& name) {
  Tensors made;
  for (const auto& shape : shapes)
    made.push_back(
        placeholder(name + std::to_string(made.size()), f32, std::vector<DimExpr>(shape.begin(), shape.end())));
  return made;
}

/// Takes the weights, their momenta, the data, the batch and the rate; gives new weights and momenta, and the loss.
Function training_step(const TenExpr& images, const TenExpr& labels) {
  const Tensors weights = parameters("weight");
  const Tensors momenta = parameters("momentum");
  const TenExpr picks = placeholder("picks", i32, {batch});
  const TenExpr rate = placeholder("rate", f32, {});
  const TenExpr loss = cross_entropy(network(take(images, picks, 0), weights), take(labels, picks, 0));

  Tensors inputs = weights;
  inputs.insert(inputs.end(), momenta.begin(), momenta.end());
  Tensors outputs = inputs;
  const Tensors gradients = differentiate(loss, weights);
  for (std::size_t i = 0; i < weights.size(); ++i) {
    outputs[weights.size() + i] = 0.9 * momenta[i] + gradients[i] + 1e-3 * weights[i];
    outputs[i] = weights[i] - rate * outputs[weights.size() + i];
  }
  inputs.insert(inputs.end(), {images, labels, picks, rate});
  outputs.push_back(loss);
  Function step("step", inputs, outputs);
  for (std::size_t i = 0; i < 2 * weights.size(); ++i) step = step.overwriting(outputs[i], inputs[i]);
  return step;
}

Function accuracy(const TenExpr& images, const TenExpr& labels) {
  Tensors inputs = parameters("weight");
  const TenExpr picks = placeholder("picks", i32, {dim("count")});
  const TenExpr is_right =
      argmax(network(take(images, picks, 0), inputs), {.axis = 1}) == cast(i64, take(labels, picks, 0));
  inputs.insert(inputs.end(), {images, labels, picks});
  return {"accuracy", inputs, {mean(cast(f32, is_right))}};
}

/// The weights, at random and with biases of 0; and then their momenta.
std::vector<Array> initial_state(std::mt19937& engine) {
  std::vector<Array> state;
  for (std::size_t i = 0; i < 2 * shapes.size(); ++i) {
    const Array& array = state.emplace_back(f32, shapes[i % shapes.size()]);
    if (i >= shapes.size() || i % 2 == 1) continue;
    std::normal_distribution<float> normal(
        0, std::sqrt(2 * static_cast<float>(array.shape()[0]) / static_cast<float>(array.size())));
    std::ranges::generate(array.mutable_values<float>(), [&] { return normal(engine); });
  }
  return state;
}

void show_progress(int epoch, double loss) {
  fmt::print("\r[{:<{}}] epoch {:2}, loss {:.4f}", std::string(epoch, '#'), epochs, epoch, loss);
  std::fflush(stdout);
}

void train(const Array& all_images, const Array& all_labels) {
  if (all_images.rank() != 2 || all_labels.rank() != 1 || all_labels.size() < 2L * batch)
    throw Error(fmt::format("the images must be [n, 64] and the labels [n], with n at least {}", 2 * batch));
  const TenExpr images = placeholder("images", all_images.dtype(), {dim("n"), 64});
  const TenExpr labels = placeholder("labels", all_labels.dtype(), {dim("n")});
  const Kernel step = jit(training_step(images, labels));

  // A random fifth is held out.
  std::mt19937 engine;
  std::vector<int> order(all_labels.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, engine);
  const std::int64_t held_out = all_labels.size() / 5;
  const Array unseen = Array::of({held_out}, std::vector(order.end() - held_out, order.end()));
  order.erase(order.end() - held_out, order.end());

  std::vector<Array> inputs = initial_state(engine);
  std::vector<Array> outputs = inputs;
  const Array picks(i32, {batch});
  const Array rate(f32, {});
  inputs.insert(inputs.end(), {all_images, all_labels, picks, rate});
  const Array loss = outputs.emplace_back(f32, std::vector<std::int64_t>());

  const auto start = std::chrono::steady_clock::now();
  const std::int64_t steps = std::ssize(order) / batch;
  for (int epoch = 0; epoch < epochs; ++epoch) {
    std::ranges::shuffle(order, engine);
    rate.mutable_values<float>()[0] = 0.05F * static_cast<float>(epochs - epoch) / epochs;
    double total = 0;
    for (std::int64_t i = 0; i < steps; ++i) {
      std::copy_n(order.begin() + i * batch, batch, picks.mutable_values<int>().begin());
      step.into(inputs, outputs);
      total += loss.values<float>()[0];
    }
    show_progress(epoch + 1, total / static_cast<double>(steps));
  }
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;

  std::vector<Array> test(inputs.begin(), inputs.begin() + std::ssize(shapes));
  test.insert(test.end(), {all_images, all_labels, unseen});
  fmt::print("\n{:.2f} ms a step; {:.1f}% of {} held-out images are right\n",
             time.count() / static_cast<double>(epochs * steps),
             100 * jit(accuracy(images, labels)).run(test)[0].values<float>()[0], held_out);
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 3) throw Error("usage: train_digits IMAGES.npy LABELS.npy");
  train(load_npy(arguments[1]), load_npy(arguments[2]));
} catch (const Error& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
