#pragma once

// What the cache takes from LLVM's support library.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace tenloom::loops {

using Digest = std::array<std::uint8_t, 16>;

/// XXH3, which is as fast as memory. It tells accidents apart, and is no defence against someone who aims at it.
Digest digest_of(std::string_view bytes);

/// LLVM's version, and the CPU that it tunes code for.
std::string describe_llvm();

/// The address of something in LLVM's library.
const void* address_in_llvm();

/// Where a program is on the PATH; empty if it is not.
std::string find_program(const std::string& name);

}  // namespace tenloom::loops
