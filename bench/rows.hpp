#pragma once

#include <vector>

#include "bench/row.hpp"

namespace tenloom::bench {

/// The rows that run when none is asked for.
std::vector<Row> standard_rows();

}  // namespace tenloom::bench
