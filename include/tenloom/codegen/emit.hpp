#pragma once

// Code to ship. Each of these takes a Function, a Schedule, or a Module of several, and `Options::target` may be a
// comma-separated list, which the code picks from as it runs. docs/standalone.md describes the entry points.

#include <cstdint>
#include <filesystem>
#include <string>

#include <tenloom/codegen/jit.hpp>
#include <tenloom/schedules/module.hpp>

namespace tenloom {

/// One C++ file that needs nothing else, with its constants inside it.
std::string emit_cpp(const Module& module, const Options& options = {});

/// The declarations of the entry points, in C.
std::string emit_header(const Module& module);

/// LLVM IR for one target.
std::string emit_llvm(const Module& module, const Options& options = {});

/// What `emit_file` writes. The last three are built by the compiler that `CXX` names, or `c++`.
enum class Format : std::uint8_t { cpp, header, llvm, assembly, object, shared };

/// Writes a file, which replaces any older one only once it is whole. Large constants of `Format::cpp` go in a second
/// file beside it.
void emit_file(const std::filesystem::path& path, Format format, const Module& module, const Options& options = {});

}  // namespace tenloom
