// What runs under emulation for emulator.cpp. It is linked with runtime/routines/neon.cpp.
//
//   caller routines                                  checks the tile and the packer
//   caller jit LIBRARY SCRATCH FILE... -- SIZE...    calls the JIT's entry, with that many bytes of scratch
//   caller c LIBRARY SYMBOL FILE... -- SIZE...       calls an exported function that takes a context
//
// Each file holds one array, which ends at a page that faults, and is written back after the call. The sizes are the
// dimensions and then the strides.

#include <dlfcn.h>

#include <cstdio>
#include <filesystem>
#include <string_view>
#include <utility>

#include "runtime/embedded/context.hpp"
#include "runtime/embedded/pool.hpp"
#include "runtime/routines/table.hpp"
#include "tests/runtime/routine_checks.hpp"

using namespace tenloom;

namespace tenloom {
extern const RoutineTable neon_routines;
}

// The JIT's linker would supply this.
extern "C" void tenloom_record_fault(embedded::Call* call, std::int64_t site, std::int64_t at) {
  record_fault(call, site, at);
}

namespace {

constexpr int threads = 3;

template <class T>
void check_routines(const char* type, const RoutinesOf<T>& routines) {
  const testing::Implementation<T> neon{type, true, 64 / sizeof(T), routines.tile, routines.pack_patches};
  std::printf("%s [%s] [%s]\n", type, testing::TileCheck<T>(neon).fault().c_str(),
              testing::PackerCheck<T>(neon).fault().c_str());
}

/// Bytes of 0xFF, which as floats are NaN.
char* before_fence(std::size_t bytes) {
  constexpr std::size_t page = 1 << 16;
  const std::size_t usable = (bytes + page - 1) / page * page;
  auto* const start = static_cast<char*>(mmap(nullptr, usable + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(start, usable, PROT_READ | PROT_WRITE);
  std::memset(start, 0xFF, usable);
  return start + usable - bytes;
}

void transfer(const char* file, void* data, bool writes) {
  const std::size_t bytes = std::filesystem::file_size(file);
  std::FILE* const stream = std::fopen(file, writes ? "r+b" : "rb");
  if ((writes ? std::fwrite(data, 1, bytes, stream) : std::fread(data, 1, bytes, stream)) != bytes) std::abort();
  std::fclose(stream);
}

/// Pointers and sizes are passed alike, and a function ignores the words after its own.
template <std::size_t... Position>
int call_with_words(void* function, std::vector<std::int64_t> words, std::index_sequence<Position...> /*positions*/) {
  if (words.size() > sizeof...(Position)) std::abort();
  words.resize(sizeof...(Position));
  return reinterpret_cast<int (*)(decltype(Position)...)>(function)(words[Position]...);
}

int call_exported(void* function, const std::vector<void*>& arrays, const std::vector<std::int64_t>& dimensions) {
  const tenloom_context context{.threads = threads};
  std::vector<std::int64_t> words = {reinterpret_cast<std::int64_t>(&context)};
  for (void* array : arrays) words.push_back(reinterpret_cast<std::int64_t>(array));
  words.insert(words.end(), dimensions.begin(), dimensions.end());
  return call_with_words(function, words, std::make_index_sequence<200>());
}

int call_entry(void* entry, std::size_t scratch, const std::vector<void*>& arrays,
               const std::vector<std::int64_t>& dimensions) {
  embedded::Call call{.scratch = before_fence(scratch), .launch = embedded::launch_on_pool, .workers = threads};
  const embedded::DefaultFloatMode mode;
  reinterpret_cast<embedded::Entry>(entry)(&call, arrays.data(), dimensions.data());
  return call.fault_site < 0 ? TENLOOM_SUCCESS : TENLOOM_OUT_OF_BOUNDS;
}

}  // namespace

int main(int count, char** words) {
  const std::string_view action = words[1];
  if (action == "routines") {
    check_routines("f32", neon_routines.of_f32);
    check_routines("f64", neon_routines.of_f64);
    check_routines("i32", neon_routines.of_i32);
    return 0;
  }

  void* const library = dlopen(words[2], RTLD_NOW);
  void* const function = library ? dlsym(library, action == "jit" ? "tenloom.entry" : words[3]) : nullptr;
  if (function == nullptr) return std::puts(dlerror()), 1;
  char** const files = words + 4;
  std::vector<void*> arrays;
  char** word = files;
  for (; std::string_view(*word) != "--"; ++word)
    transfer(*word, arrays.emplace_back(before_fence(std::filesystem::file_size(*word))), false);
  std::vector<std::int64_t> dimensions;
  while (++word != words + count) dimensions.push_back(std::atoll(*word));

  // Flush-to-zero, which must change nothing.
  __asm__ volatile("msr fpcr, %0" : : "r"(std::uint64_t{1} << 24) : "memory");
  const int status = action == "jit" ? call_entry(function, std::atoll(words[3]), arrays, dimensions)
                                     : call_exported(function, arrays, dimensions);
  if (status != TENLOOM_SUCCESS) std::printf("status %d", status);
  for (std::size_t i = 0; i < arrays.size(); ++i) transfer(files[i], arrays[i], true);
}
