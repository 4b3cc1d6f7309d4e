#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace tenloom::loops::cpp {

/// Turns the user's names, which may be any bytes, into identifiers that are distinct and mean nothing else.
class Names {
 public:
  /// Names in use in `outer` are avoided too.
  explicit Names(const Names* outer = nullptr) : outer_(outer) {}

  /// An identifier as much like `wanted` as can be.
  std::string take(std::string_view wanted);

  /// The names taken between these two are free again afterwards.
  void enter_scope() { scope_starts_.push_back(taken_.size()); }
  void leave_scope();

 private:
  bool contains(const std::string& name) const;

  const Names* outer_;
  std::unordered_map<std::string, int> last_suffix_;  ///< Of each name in use.
  std::vector<std::string> taken_;
  std::vector<std::size_t> scope_starts_;
};

/// The symbol of a standalone function. It has the prefix "tenloom_" if C, C++, the C library or Tenloom has the name.
std::string exported_name(std::string_view name);

/// The symbol of the twin that takes a context.
inline std::string twin_name(const std::string& symbol) { return symbol + "_with"; }

/// Throws if two of these functions would export the same symbol.
void check_exported_names(std::span<const std::string> functions);

/// Whether `name` is in the style of the system's macros.
bool looks_like_macro(std::string_view name);

}  // namespace tenloom::loops::cpp
