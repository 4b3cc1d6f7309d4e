// Runs a bank of filters over a picture, checks the responses against the reference evaluator, and times them.

#include <exception>

#include <fmt/core.h>

#include <tenloom/tenloom.hpp>

#include "filters.hpp"
#include "picture.hpp"
#include "support.hpp"

using namespace tenloom;
using picture::columns;
using picture::rows;

namespace {

/// The whole tensor program, for pictures of the size of `image`. It says what to compute, and nothing of how.
Function filter_bank(const Array& image) {
  const TenExpr pixels = placeholder("pixels", f32, {1, 3, rows(image), columns(image)});
  const TenExpr weights = constant("weights", filters::weights(filters::bank()));
  const TenExpr biases = constant("biases", filters::biases(filters::bank()));
  const TenExpr responses = relu(conv2d_nchw(pixels, weights, {.padding = filters::radius}) + biases);
  return Function("filter_bank", {pixels}, {responses});
}

/// Prints the largest error, relative to the largest response, and returns whether it is small enough. The reference
/// evaluator is slow, so of a large picture it gets only a corner.
bool check(const Array& image, const Array& responses) {
  const Array corner = picture::crop(image, 320, 480);
  const Array reference = evaluate(filter_bank(corner), {corner})[0];

  // Next to a cut, the reference saw padding where the picture goes on.
  const auto height = rows(corner) - (rows(corner) < rows(image) ? filters::radius : 0);
  const auto width = columns(corner) - (columns(corner) < columns(image) ? filters::radius : 0);
  const double error =
      picture::relative_error(picture::crop(responses, height, width), picture::crop(reference, height, width));
  fmt::print("error against the reference: {:.1e} of the largest value\n", error);
  if (corner.size() < image.size())
    fmt::print("  (compared on the top left {}x{} pixels, as the reference is slow)\n", width, height);
  return error <= 1e-5;
}

void time_kernel(const char* name, const Kernel& kernel, const Array& image, const Array& responses) {
  const double milliseconds = support::milliseconds(kernel, {image}, {responses});
  const double flops = 2.0 * responses.size() * 3 * filters::window * filters::window;
  fmt::print("{:<24} {:9.2f} ms {:7.1f} GFLOP/s\n", name, milliseconds, flops / milliseconds / 1e6);
}

bool run(const Array& image) {
  const Function function = filter_bank(image);
  const Kernel tiled = jit(function);            // The compiler picks the schedule, and with it the tile kernels.
  const Kernel plain = jit(Schedule(function));  // A schedule that says nothing gives plain loops.

  const Array responses = tiled(image)[0];
  picture::save_contact_sheet("filter_bank.png", responses);
  fmt::print("wrote filter_bank.png: the responses of {0} filters of {1}x{1} to a picture of {2}x{3}\n",
             picture::channels(responses), filters::window, columns(image), rows(image));

  const bool right = check(image, responses);
  support::prove(function);
  time_kernel("tile kernels, all cores", tiled, image, responses);
  time_kernel("plain loops, one core", plain, image, responses);
  return right;
}

}  // namespace

int main(int count, char** arguments) {
  if (count > 2) {
    fmt::print(stderr, "usage: filter_bank [PICTURE]\n");
    return 2;
  }
  try {
    if (run(count == 2 ? picture::load(arguments[1]) : picture::draw())) return 0;
    fmt::print(stderr, "filter_bank: the error is above 1e-5\n");
  } catch (const std::exception& error) {
    fmt::print(stderr, "filter_bank: {}\n", error.what());
  }
  return 1;
}
