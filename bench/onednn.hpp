#pragma once

#include <string>
#include <vector>

#include "bench/convolution.hpp"
#include "bench/row.hpp"

namespace tenloom::bench {

/// Sets the number of threads, and returns the library's name and version.
std::string start_onednn(int threads);

/// The layer in each layout of images that may suit oneDNN best. Weights are reordered here, once; reordering images
/// from and to NCHW is part of each call.
std::vector<Contestant> onednn_convolutions(const Convolution& layer, const Array& images, const Array& weights,
                                            const Array& bias);

}  // namespace tenloom::bench
