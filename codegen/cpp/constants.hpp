#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "codegen/cpp/names.hpp"
#include "codegen/cpp/print.hpp"
#include "codegen/cpp/text.hpp"

namespace tenloom::loops::cpp {

/// The constants of a standalone file, with one copy of those that are equal. A constant is written as numbers if they
/// are few enough to read, and else as a string of bytes or as part of a binary file, which compile far faster.
///
/// The assembler includes that file. It ends in a fingerprint that the source has too, so that a function
/// `constants_match()` can tell a stale or truncated one.
class Constants {
 public:
  /// `targets` must outlive this.
  Constants(std::span<const std::vector<Program>> targets, LargeConstants place);

  /// An expression for the address of each constant that the entry of `program` takes.
  std::vector<std::string> pointers_for(const Program& program) const;

  bool has_file() const { return !file_.empty(); }
  const std::string& file() const { return file_; }

  /// What includes the file, for file scope.
  std::string declarations() const;
  /// For the inner namespace.
  std::string definitions() const;

 private:
  using Contents = std::pair<DType, std::string_view>;
  struct Placed {
    std::string name;
    std::size_t offset;
  };

  static Contents contents_of(const BufferInfo& buffer);
  /// Returns the pointer.
  std::string define(const BufferInfo& buffer, LargeConstants place);
  std::string file_symbol() const { return "tenloom_constants_" + fingerprint_; }

  Names names_;
  std::map<Contents, std::string> pointers_;
  Writer inside_;
  std::vector<Placed> beside_;
  std::string file_;
  std::string fingerprint_;
};

}  // namespace tenloom::loops::cpp
