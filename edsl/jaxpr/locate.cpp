// Parsed JSON keeps no places, so the text is walked again when there is an error to show.

#include <fmt/format.h>

#include <sstream>

#include "edsl/jaxpr/document.hpp"

namespace tenloom::jaxpr {
namespace {

/// Stops at the value that a pointer leads to.
class Finder : public nlohmann::json_sax<Json> {
 public:
  explicit Finder(std::optional<std::string> wanted) : wanted_(std::move(wanted)) {}

  bool null() override { return next_value(); }
  bool boolean(bool /*value*/) override { return next_value(); }
  bool number_integer(number_integer_t /*value*/) override { return next_value(); }
  bool number_unsigned(number_unsigned_t /*value*/) override { return next_value(); }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return next_value(); }
  bool string(string_t& /*value*/) override { return next_value(); }
  bool binary(binary_t& /*value*/) override { return next_value(); }
  bool start_object(std::size_t /*size*/) override { return open(-1); }
  bool start_array(std::size_t /*size*/) override { return open(0); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }
  bool parse_error(std::size_t /*at*/, const std::string& /*token*/, const Json::exception& /*error*/) override {
    return false;
  }

  bool key(string_t& name) override {
    pointer_.replace(open_.back().length, std::string::npos, "/" + name);
    return true;
  }

 private:
  struct Container {
    std::size_t length;  ///< Of the pointer to it.
    std::int64_t items;  ///< So far; or -1 for an object.
  };

  bool next_value() {
    if (!open_.empty() && open_.back().items >= 0)
      pointer_.replace(open_.back().length, std::string::npos, fmt::format("/{}", open_.back().items++));
    return pointer_ != wanted_;
  }

  bool open(std::int64_t items) {
    if (!next_value()) return false;
    open_.push_back({pointer_.size(), items});
    return true;
  }

  bool close() {
    open_.pop_back();
    return true;
  }

  std::optional<std::string> wanted_;
  std::string pointer_;
  std::vector<Container> open_;
};

}  // namespace

void fail_at(const std::shared_ptr<const text::Source>& source, const std::optional<std::string>& pointer,
             const std::string& message, const std::string& help) {
  std::istringstream stream(source->text);
  Finder finder(pointer);
  Json::sax_parse(stream, &finder);
  const std::streamoff read = stream.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in);
  const text::Place place{source, static_cast<std::size_t>(std::max<std::streamoff>(read - 1, 0))};
  place.fail(pointer.value_or("").empty() ? message : fmt::format("{} (at {:.200})", message, *pointer), help);
}

}  // namespace tenloom::jaxpr
