#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include <tenloom/runtime/error.hpp>

namespace tenloom::text {

struct Source;

/// A place in a text, or nowhere.
struct Place {
  std::shared_ptr<const Source> source;
  std::size_t offset = 0;

  /// Throws a SourceError that shows the place, or a plain Error if this is nowhere.
  [[noreturn]] void fail(const std::string& message, const std::string& help = {}) const;

  /// Returns what `action` does. An Error from it that has no place is thrown again with this one.
  template <class Action>
  decltype(auto) blame(const Action& action) const {
    try {
      return action();
    } catch (const SourceError&) {
      throw;
    } catch (const Error& error) {
      fail(error.message(), error.help());
    }
  }
};

struct Source {
  std::string path;
  std::string text;
};

inline constexpr std::size_t largest_text = std::size_t{1} << 26;

/// A text as editors save it, ready to be parsed. Refuses one that is too large or is not UTF-8.
std::shared_ptr<const Source> make_source(std::string path, std::string_view text);

/// "did you mean `weights`?" if one of `names` is near `name`, and otherwise `fallback`.
std::string suggest(std::string_view name, std::span<const std::string> names, const std::string& fallback = {});

}  // namespace tenloom::text
