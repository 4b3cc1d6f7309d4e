#include "bench/sleef.hpp"

#include <cstring>

#include <fmt/core.h>
#include <sleef.h>

// Naming the instruction set spares each call SLEEF's dispatcher.
#if defined(__AVX512F__)
#define TENLOOM_SLEEF(name, accuracy) Sleef_##name##f16_##accuracy##avx512f
using Floats = __m512;
#elif defined(__AVX2__)
#define TENLOOM_SLEEF(name, accuracy) Sleef_##name##f8_##accuracy##avx2
using Floats = __m256;
#else
#define TENLOOM_SLEEF(name, accuracy) Sleef_##name##f4_##accuracy
using Floats [[gnu::vector_size(16)]] = float;
#endif

namespace tenloom::bench {
namespace {

Floats load(const float* address) {
  Floats vector;
  std::memcpy(&vector, address, sizeof vector);
  return vector;
}

Floats logistic(Floats x) { return 1.0F / (1.0F + TENLOOM_SLEEF(exp, u10)(-x)); }

template <auto Function>
Contestant contestant(const std::string& name, const std::vector<Array>& inputs) {
  const Array output(f32, {inputs[0].size()});
  const auto run = [=] {
    const float* x = inputs.front().values<float>().data();
    const float* y = inputs.back().values<float>().data();
    const std::span<float> results = output.mutable_values<float>();
    for (std::size_t at = 0; at < results.size(); at += sizeof(Floats) / sizeof(float)) {
      Floats result;
      if constexpr (requires { Function(result); })
        result = Function(load(x + at));
      else
        result = Function(load(x + at), load(y + at));
      std::memcpy(&results[at], &result, sizeof result);
    }
  };
  return {name, output, run};
}

}  // namespace

std::string describe_sleef() {
  return fmt::format("SLEEF {}.{}.{}", SLEEF_VERSION_MAJOR, SLEEF_VERSION_MINOR, SLEEF_VERSION_PATCHLEVEL);
}

Contestant sleef_function(Op op, const std::vector<Array>& inputs) {
  switch (op) {
    case Op::exp: return contestant<TENLOOM_SLEEF(exp, u10)>("SLEEF u10", inputs);
    case Op::expm1: return contestant<TENLOOM_SLEEF(expm1, u10)>("SLEEF u10", inputs);
    case Op::log: return contestant<TENLOOM_SLEEF(log, u35)>("SLEEF u35", inputs);
    case Op::log1p: return contestant<TENLOOM_SLEEF(log1p, u10)>("SLEEF u10", inputs);
    case Op::sin: return contestant<TENLOOM_SLEEF(sin, u35)>("SLEEF u35", inputs);
    case Op::cos: return contestant<TENLOOM_SLEEF(cos, u35)>("SLEEF u35", inputs);
    case Op::tanh: return contestant<TENLOOM_SLEEF(tanh, u35)>("SLEEF u35", inputs);
    case Op::sigmoid: return contestant<logistic>("SLEEF u10", inputs);
    case Op::erf: return contestant<TENLOOM_SLEEF(erf, u10)>("SLEEF u10", inputs);
    case Op::erfc: return contestant<TENLOOM_SLEEF(erfc, u15)>("SLEEF u15", inputs);
    case Op::pow: return contestant<TENLOOM_SLEEF(pow, u10)>("SLEEF u10", inputs);
    default: throw Error("the benchmark has no SLEEF function for this operation");
  }
}

}  // namespace tenloom::bench
