#include "bench/openblas.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include <cblas.h>
#include <fmt/core.h>

namespace tenloom::bench {
namespace {

template <class T, class Gemm>
void multiply(Gemm gemm, const Array& a, const Array& b, const Array& c) {
  const auto m = static_cast<blasint>(a.shape()[0]);
  const auto k = static_cast<blasint>(a.shape()[1]);
  const auto n = static_cast<blasint>(b.shape()[1]);
  gemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, a.values<T>().data(), k, b.values<T>().data(), n, 0,
       c.mutable_values<T>().data(), n);
}

}  // namespace

void restart_without_openblas_overrides(char** arguments) {
  bool overridden = false;
  for (const char* name : {"OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"}) {
    if (std::getenv(name) == nullptr) continue;
    fmt::print(stderr, "tenloom_bench: ignoring {}, so that OpenBLAS tunes itself to this CPU\n", name);
    unsetenv(name);
    overridden = true;
  }
  if (!overridden) return;
  execvp(arguments[0], arguments);
  throw std::system_error(errno, std::generic_category(), fmt::format("cannot start {} again", arguments[0]));
}

std::string start_openblas(int threads) {
  openblas_set_num_threads(threads);
  return fmt::format("{}, core {}", openblas_get_config(), openblas_get_corename());
}

Contestant openblas_matmul(const Array& a, const Array& b) {
  const Array c(a.dtype(), {a.shape()[0], b.shape()[1]});
  if (a.dtype() == f64) return {"OpenBLAS", c, [=] { multiply<double>(cblas_dgemm, a, b, c); }};
  return {"OpenBLAS", c, [=] { multiply<float>(cblas_sgemm, a, b, c); }};
}

}  // namespace tenloom::bench
