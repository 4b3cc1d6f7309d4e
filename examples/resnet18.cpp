// Classifies a photograph with ResNet-18, on the weights of timm's resnet18.a1_in1k, or ships the network as C++.
// docs/networks.md says where to get the weights.

#include <algorithm>
#include <exception>
#include <filesystem>
#include <fstream>
#include <functional>
#include <map>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <fmt/core.h>

#include <tenloom/tenloom.hpp>

#include "imagenet.hpp"
#include "picture.hpp"
#include "support.hpp"

using namespace tenloom;

namespace {

constexpr int classes = 1000;

/// The tensors of a file, as constants. Each is taken once, so those that are left show a file of another network.
class Weights {
 public:
  /// Seeded numbers in place of trained ones.
  Weights() = default;
  explicit Weights(const std::string& path) : path_(path), left_(load_safetensors(path)) {
    std::erase_if(left_, [](const auto& entry) { return entry.first.ends_with(".num_batches_tracked"); });
  }

  TenExpr take(const std::string& name, const ShapeExpr& shape) {
    if (path_.empty()) return name.ends_with("_var") ? ones(shape) : seeded_.weights(shape);
    const auto entry = left_.extract(name);
    if (!entry) refuse("it has no " + name);
    TenExpr tensor = constant(name, entry.mapped());
    if (tensor.shape() != shape)
      refuse(fmt::format("{} is {}, not {}", name, to_string(tensor.shape()), to_string(shape)));
    if (tensor.dtype() != f32) refuse(name + " is not f32");
    return tensor;
  }

  void require_all_taken() const {
    if (!left_.empty()) refuse("it also has " + left_.begin()->first);
  }

 private:
  [[noreturn]] void refuse(const std::string& reason) const {
    throw Error(fmt::format("{} does not hold a ResNet-18: {}", path_, reason),
                "use model.safetensors of timm/resnet18.a1_in1k");
  }

  std::string path_;
  std::map<std::string, Array> left_;
  support::Seeded seeded_;
};

Function resnet18(Weights weights) {
  const auto conv = [&](const std::string& name, const TenExpr& x, int channels, int window, int stride) {
    return conv2d_nchw(x, weights.take(name + ".weight", {channels, x.shape()[1], window, window}),
                       {.stride = stride, .padding = window / 2});
  };
  const auto norm = [&](const std::string& name, const TenExpr& x) {
    const auto part = [&](const char* ending) { return weights.take(name + ending, {x.shape()[1]}); };
    return batch_norm(
        x,
        {.mean = part(".running_mean"), .var = part(".running_var"), .weight = part(".weight"), .bias = part(".bias")});
  };
  const auto block = [&](const std::string& name, TenExpr x, int channels, int stride) {
    const TenExpr first = relu(norm(name + ".bn1", conv(name + ".conv1", x, channels, 3, stride)));
    const TenExpr second = norm(name + ".bn2", conv(name + ".conv2", first, channels, 3, 1));
    if (stride > 1) x = norm(name + ".downsample.1", conv(name + ".downsample.0", x, channels, 1, stride));
    return relu(second + x);
  };

  const TenExpr image = placeholder("image", f32, {1, 3, imagenet::side, imagenet::side});
  TenExpr x = max_pool2d(relu(norm("bn1", conv("conv1", image, 64, 7, 2))), {.window = 3, .stride = 2, .padding = 1});
  for (const int layer : {1, 2, 3, 4}) {
    x = block(fmt::format("layer{}.0", layer), x, 32 << layer, layer == 1 ? 1 : 2);
    x = block(fmt::format("layer{}.1", layer), x, 32 << layer, 1);
  }
  const TenExpr features = mean(x, {.axis = {2, 3}});
  const TenExpr logits = dense(features, weights.take("fc.weight", {classes, 512}), weights.take("fc.bias", {classes}));
  weights.require_all_taken();
  return {"resnet18", {image}, {logits, softmax(logits)}};
}

constexpr const char* usage = R"(usage: resnet18 WEIGHTS.safetensors [PHOTO] [OPTION ...]
       resnet18 --check

With --check, proves that the network's loops are safe; that needs no weights.
With a photograph, prints its five likeliest classes.
  --labels FILE  the names of the classes, one a line
  --save DIR     write the network's input and its logits there, as input.npy and logits.npy
With or without one:
  --emit DIR     write the network there as C++: resnet18.cpp, resnet18.cpp.bin and resnet18.h
  --target LIST  the instruction sets of that C++, such as avx2,generic; by default, this machine's
)";

struct Request {
  std::optional<std::string> weights, photo, labels, save, emit, target;
};

/// Nothing, if the words do not fit the usage.
std::optional<Request> parse_request(const std::vector<std::string>& words) {
  Request request;
  const std::map<std::string, std::optional<std::string>*> options = {{"--labels", &request.labels},
                                                                      {"--save", &request.save},
                                                                      {"--emit", &request.emit},
                                                                      {"--target", &request.target}};
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (const auto option = options.find(words[i]); option != options.end() && i + 1 < words.size())
      *option->second = words[++i];
    else if (!words[i].starts_with('-') && !request.photo)
      (request.weights ? request.photo : request.weights) = words[i];
    else
      return {};
  }
  if (!request.photo && (!request.weights || !request.emit || request.labels || request.save)) return {};
  if (request.target && !request.emit) return {};
  return request;
}

std::vector<std::string> read_labels(const std::string& path) {
  std::ifstream file(path);
  std::vector<std::string> labels;
  for (std::string line; std::getline(file, line);) {
    if (line.ends_with('\r')) line.pop_back();
    if (!line.empty()) labels.push_back(line);
  }
  if (!file.eof()) throw Error("cannot read the labels " + path);
  if (labels.size() != classes)
    throw Error(fmt::format("{} must have {} names, one a line, but has {}", path, classes, labels.size()));
  return labels;
}

void classify(const Function& network, const Request& request) {
  const auto labels = request.labels ? read_labels(*request.labels) : std::vector<std::string>();
  const Array photo = picture::load_bytes(request.photo->c_str());
  const Array image = jit(imagenet::preprocess())(photo)[0];
  const Kernel kernel = jit(network);
  const std::vector<Array> outputs = kernel(image);

  const auto probability = outputs[1].values<float>();
  std::vector<int> ranking(classes);
  std::iota(ranking.begin(), ranking.end(), 0);
  std::ranges::partial_sort(ranking, ranking.begin() + 5, std::greater(), [&](int i) { return probability[i]; });
  for (const int i : std::span(ranking).first(5))
    fmt::print("{:5.1f}%  {}\n", 100 * probability[i], labels.empty() ? fmt::format("class {}", i) : labels[i]);
  fmt::print("{:.2f} ms a run\n", support::milliseconds(kernel, {image}, outputs));

  if (request.save) {
    const std::filesystem::path folder = *request.save;
    create_directories(folder);
    save_npy(folder / "input.npy", image);
    save_npy(folder / "logits.npy", outputs[0]);
  }
}

void emit(const Function& network, const std::filesystem::path& folder, const std::string& target) {
  const Module module({imagenet::preprocess(), network});
  create_directories(folder);
  emit_file(folder / "resnet18.cpp", Format::cpp, module, {.target = target});
  emit_file(folder / "resnet18.h", Format::header, module);
  fmt::print("wrote resnet18.cpp, resnet18.cpp.bin and resnet18.h in {}\n", folder.string());
}

}  // namespace

int main(int count, char** arguments) try {
  if (count == 2 && arguments[1] == std::string("--check")) {
    support::prove(resnet18(Weights()));
    return 0;
  }
  const std::optional<Request> request = parse_request({arguments + 1, arguments + count});
  if (!request) {
    fmt::print(stderr, "{}", usage);
    return 2;
  }
  const Function network = resnet18(Weights(*request->weights));
  if (request->photo) classify(network, *request);
  if (request->emit) emit(network, *request->emit, request->target.value_or("native"));
} catch (const std::exception& error) {
  fmt::print(stderr, "resnet18: {}\n", error.what());
  return 1;
}
