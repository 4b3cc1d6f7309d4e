#pragma once

// A listing of loop IR, at any point of lowering, for people to read.
//
//   %7: f32x8 = a[i, j +: 8 if %3]   Value 7 is eight elements from a[i, j] on, in the lanes where value 3 is true.
//   total[] = total[] + %7           `total` is a variable. Most values used once are written where they are used.
//   i'2                              The second of several things that are named i.

#include <string>

#include "codegen/loops.hpp"

namespace tenloom::loops {

std::string to_string(const Program& program);

/// `body` may use names that it does not define.
std::string to_string(const Body& body);

}  // namespace tenloom::loops
