// Fuzzes load_safetensors.

#include <tenloom/runtime/safetensors.hpp>

#include "tests/fuzz/reader.hpp"

namespace tenloom::fuzzing {
namespace {

void check(std::string_view bytes) {
  const std::filesystem::path path = file_holding(bytes);
  const auto tensors = unless_refused([&] { return load_safetensors(path); });
  if (!tensors) return;
  std::int64_t total = 0;
  for (const auto& [name, array] : *tensors) {
    check_array(array);
    total += array.bytes();
  }
  require(total < std::ssize(bytes), "the tensors are no larger than their file");
}

}  // namespace
}  // namespace tenloom::fuzzing

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  tenloom::fuzzing::check(tenloom::fuzzing::text_of(data, size));
  return 0;
}
