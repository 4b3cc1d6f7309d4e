// Fuzzes load_npy, which takes one way through a file of known size and another through a pipe.

#include <unistd.h>

#include <array>
#include <climits>

#include <fmt/format.h>

#include <tenloom/runtime/npy.hpp>

#include "tests/fuzz/reader.hpp"

namespace tenloom::fuzzing {
namespace {

std::optional<Array> load_through_pipe(std::string_view bytes) {
  std::array<int, 2> ends{};
  require(pipe(ends.data()) == 0 && write(ends[1], bytes.data(), bytes.size()) == std::ssize(bytes),
          "a pipe takes the input");
  close(ends[1]);
  std::optional<Array> array = unless_refused([&] { return load_npy(fmt::format("/dev/fd/{}", ends[0])); });
  close(ends[0]);
  return array;
}

void check(std::string_view bytes) {
  const std::filesystem::path path = file_holding(bytes);
  const std::optional<Array> array = unless_refused([&] { return load_npy(path); });
  if (array) check_array(*array);
  // Writing more could block.
  if (bytes.size() <= PIPE_BUF)
    require(load_through_pipe(bytes).has_value() == array.has_value(), "a pipe is accepted just if a file is");
}

}  // namespace
}  // namespace tenloom::fuzzing

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  tenloom::fuzzing::check(tenloom::fuzzing::text_of(data, size));
  return 0;
}
