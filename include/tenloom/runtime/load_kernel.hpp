#pragma once

#include <filesystem>
#include <string_view>

#include <tenloom/runtime/kernel.hpp>

namespace tenloom {

/// A function of a shared library that this or an earlier release emitted, or that was compiled from emitted C++: by
/// default its last, for the best target that this CPU runs. A relative path starts at the current folder. The library
/// stays loaded while a copy of the Kernel lives. Loading a library runs its code, so load only those that you trust.
Kernel load_kernel(const std::filesystem::path& path, std::string_view function_name = {});

}  // namespace tenloom
