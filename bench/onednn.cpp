#include "bench/onednn.hpp"

#include <unordered_map>

#include <fmt/core.h>
#include <dnnl.hpp>

// Declared here because <omp.h> belongs to one compiler, and this is all that is needed of oneDNN's OpenMP library.
extern "C" void omp_set_num_threads(int count);

namespace tenloom::bench {
namespace {

using Layout = dnnl::memory::format_tag;

struct Step {
  dnnl::primitive primitive;
  std::unordered_map<int, dnnl::memory> arguments;
};

dnnl::memory::desc describe(const dnnl::memory::dims& shape, Layout layout) {
  return {shape, dnnl::memory::data_type::f32, layout};
}

dnnl::memory::desc describe_weights(const Convolution& layer, bool plain) {
  dnnl::memory::dims shape = layer.weights_shape();
  if (layer.groups == 1) return describe(shape, plain ? Layout::oihw : Layout::any);
  shape.front() /= layer.groups;
  shape.insert(shape.begin(), layer.groups);
  return describe(shape, plain ? Layout::goihw : Layout::any);
}

dnnl::convolution_forward::primitive_desc plan_convolution(const dnnl::engine& engine, const Convolution& layer,
                                                           Layout layout) {
  dnnl::post_ops epilogue;
  epilogue.append_eltwise(dnnl::algorithm::eltwise_relu, 0, 0);
  dnnl::primitive_attr attributes;
  attributes.set_post_ops(epilogue);
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  const dnnl::memory::dims strides(2, layer.stride);
  const dnnl::memory::dims padding(2, layer.padding());
  return dnnl::convolution_forward::primitive_desc(
      engine, dnnl::prop_kind::forward_inference, dnnl::algorithm::convolution_auto,
      describe(layer.input_shape(), layout), describe_weights(layer, /*plain=*/false),
      describe({layer.out_channels}, Layout::x), describe(layer.output_shape(), layout), strides, padding, padding,
      attributes);
}

Step reorder_step(const dnnl::memory& from, const dnnl::memory& to) {
  return {dnnl::reorder(from, to), {{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, to}}};
}

Contestant convolution_in(Layout layout, const std::string& name, const Convolution& layer, const Array& images,
                          const Array& weights, const Array& bias) {
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  dnnl::stream stream(engine);
  const auto plan = plan_convolution(engine, layer, layout);

  dnnl::memory plain_weights(describe_weights(layer, /*plain=*/true), engine, weights.mutable_data());
  dnnl::memory packed_weights(plan.weights_desc(), engine);
  dnnl::reorder(plain_weights, packed_weights).execute(stream, plain_weights, packed_weights);
  stream.wait();

  const Array output(f32, layer.output_shape());
  const dnnl::memory plain_source(describe(layer.input_shape(), Layout::nchw), engine, images.mutable_data());
  const dnnl::memory plain_result(describe(layer.output_shape(), Layout::nchw), engine, output.mutable_data());
  const auto laid_out = [&](const dnnl::memory& plain, const dnnl::memory::desc& wanted) {
    return plain.get_desc() == wanted ? plain : dnnl::memory(wanted, engine);
  };
  const dnnl::memory source = laid_out(plain_source, plan.src_desc());
  const dnnl::memory result = laid_out(plain_result, plan.dst_desc());

  std::vector<Step> steps;
  if (source != plain_source) steps.push_back(reorder_step(plain_source, source));
  steps.push_back({dnnl::convolution_forward(plan),
                   {{DNNL_ARG_SRC, source},
                    {DNNL_ARG_WEIGHTS, packed_weights},
                    {DNNL_ARG_BIAS, dnnl::memory(plan.bias_desc(), engine, bias.mutable_data())},
                    {DNNL_ARG_SCRATCHPAD, dnnl::memory(plan.scratchpad_desc(), engine)},
                    {DNNL_ARG_DST, result}}});
  if (result != plain_result) steps.push_back(reorder_step(result, plain_result));

  // The steps only point into the arrays, so the call keeps those alive.
  return {name, output, [engine, stream, steps, arrays = std::vector{images, bias, output}]() mutable {
            for (const Step& step : steps) step.primitive.execute(stream, step.arguments);
            stream.wait();
          }};
}

}  // namespace

std::string start_onednn(int threads) {
  omp_set_num_threads(threads);
  const dnnl::version_t& version = *dnnl::version();
  return fmt::format("oneDNN {}.{}.{}", version.major, version.minor, version.patch);
}

std::vector<Contestant> onednn_convolutions(const Convolution& layer, const Array& images, const Array& weights,
                                            const Array& bias) {
  return {convolution_in(Layout::nchw, "oneDNN nchw", layer, images, weights, bias),
          convolution_in(Layout::any, "oneDNN any", layer, images, weights, bias),
          convolution_in(Layout::nhwc, "oneDNN nhwc", layer, images, weights, bias)};
}

}  // namespace tenloom::bench
