#pragma once

// Image filters under schedules written by hand, in `schedules/` for Tenloom and in halide.cpp for Halide.

#include "bench/row.hpp"

namespace tenloom::bench {

Row blur_row();
Row harris_row();
Row unsharp_row();
Row transpose_row();

}  // namespace tenloom::bench
