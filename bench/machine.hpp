#pragma once

#include <string>

namespace tenloom::bench {

/// The processor's model, or "unknown CPU".
std::string cpu_name();

/// How many CPUs this process may use.
int usable_cpus();

}  // namespace tenloom::bench
