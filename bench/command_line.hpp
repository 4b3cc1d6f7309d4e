#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "bench/race.hpp"
#include "bench/row.hpp"

namespace tenloom::bench {

inline constexpr std::string_view usage = R"(usage: tenloom_bench [WORDS...] [--threads N] [--rounds N] [--no-cpp]

Times Tenloom in turn with OpenBLAS, oneDNN, Halide and SLEEF. With no words, it runs every standard row. A word is:

  matmul, conv3x3, conv or depthwise                 a family of standard rows, scheduled automatically
  scheduled or image                                 a family of standard rows, scheduled by hand
  math                                               the math functions, always on one thread
  any other text, such as 1024 or @56                the standard rows with that in their names
  matmul:MxKxN[:f64][:symbolic]                      a product of your own
  conv:IN,OUT,SIZE,KERNEL,STRIDE[,GROUPS[,BATCH]]    a convolution of your own

  --threads N   for every contestant; the default is every CPU that the process may use
  --rounds N    how many turns each contestant gets, of which the best counts; the default is 5
  --no-cpp      leave out generated C++, which is slow to compile
)";

struct Request {
  std::vector<Row> rows;
  RaceOptions options;
  bool help = false;
};

/// `arguments` leaves out the program's name. Throws Error for wrong usage.
Request parse_command_line(std::span<char* const> arguments);

}  // namespace tenloom::bench
