#pragma once

#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include "runtime/files.hpp"

namespace tenloom::testing {

/// An empty folder in which to build generated code as a user would.
class Workshop {
 public:
  std::filesystem::path operator/(std::string_view name) const { return folder_.path() / name; }

  void write(std::string_view name, std::string_view bytes) const { write_file(*this / name, {bytes}); }
  std::string read(std::string_view name) const { return read_file(*this / name); }

  /// All that a shell command prints when run in the folder, and a last word "failed" if it does.
  std::string run(std::string_view command) const {
    const std::string line = fmt::format("cd '{}' && ({}) > output.log 2>&1", folder_.path().string(), command);
    const bool failed = std::system(line.c_str()) != 0;
    return read("output.log") + (failed ? "failed" : "");
  }

 private:
  TemporaryFolder folder_;
};

/// All the flags that generated C++ needs, and those under which it must not warn.
inline constexpr std::string_view user_flags = "-std=c++17 -O2 -Wall -Wextra -pthread";

/// The file of tenloom::runtime.
inline std::filesystem::path runtime_library() {
  Dl_info found{};
  dladdr(dlsym(RTLD_DEFAULT, "tenloom_call"), &found);
  return std::filesystem::absolute(found.dli_fname);
}

}  // namespace tenloom::testing
