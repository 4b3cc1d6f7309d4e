#pragma once

namespace tenloom::bench {

/// The `f32` operations a second that this many threads reach with nothing but fused multiply-adds in registers.
double measure_peak_flops(int threads);

}  // namespace tenloom::bench
