#pragma once

// What the libFuzzer targets share. A reader may refuse its input with an Error; any other exception is a finding.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include <tenloom/runtime/array.hpp>
#include <tenloom/runtime/error.hpp>
#include <tenloom/schedules/module.hpp>

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t capacity);

namespace tenloom::fuzzing {

inline std::string_view text_of(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

template <class Read>
std::optional<std::invoke_result_t<Read>> unless_refused(const Read& read) {
  try {
    return read();
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// Ends the run as a finding unless `holds`.
void require(bool holds, std::string_view promise);

/// A path in a folder of the process's own, which also holds `w.npy` and `w.safetensors` for programs to name.
std::filesystem::path temporary_path(std::string_view name);

/// A file there that holds `bytes`, until the next call.
std::filesystem::path file_holding(std::string_view bytes);

/// Requires that `array` is saved and loaded without change, which reads each of its bytes.
void check_array(const Array& array);

/// Requires that the text of `module` reads back equal. Some short ones are also scheduled and lowered.
void check_module(const Module& module);

/// A number at which some limit or some type ends, as text.
std::string_view edge_number(std::size_t choice);

/// Ends a custom mutator: the input becomes `changed`, or if there is none that fits, libFuzzer changes its bytes.
std::size_t replace_input(const std::optional<std::string>& changed, std::uint8_t* data, std::size_t size,
                          std::size_t capacity);

}  // namespace tenloom::fuzzing
