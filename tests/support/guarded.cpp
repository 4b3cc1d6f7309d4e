#include "tests/support/guarded.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <span>
#include <system_error>

#include "runtime/shape.hpp"

namespace tenloom::testing {
namespace {

struct Mapping {
  std::shared_ptr<const void> owner;
  std::span<unsigned char> pages;  ///< All that lies between the two guard pages.
  unsigned char* data;
};

void protect(std::span<unsigned char> pages, int protection) {
  if (mprotect(pages.data(), pages.size(), protection) != 0) {
    throw std::system_error(errno, std::generic_category(), "mprotect");
  }
}

/// Guard pages stay mapped with no access, since a real hole could be filled by a later allocation.
Mapping map_between_guards(std::size_t bytes, Edge edge) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::size_t usable = (bytes + page - 1) / page * page;
  const std::size_t total = usable + 2 * page;
  void* memory = mmap(nullptr, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  const std::shared_ptr<void> owner(memory, [total](void* start) { munmap(start, total); });

  const std::span pages(static_cast<unsigned char*>(memory) + page, usable);
  protect(pages, PROT_READ | PROT_WRITE);
  std::ranges::fill(pages, 0xFF);
  return {owner, pages, pages.data() + (edge == Edge::end ? usable - bytes : 0)};
}

}  // namespace

Array guarded_input(const Array& array, Edge edge) {
  const Mapping mapping = map_between_guards(array.bytes(), edge);
  std::copy_n(static_cast<const unsigned char*>(array.data()), array.bytes(), mapping.data);
  protect(mapping.pages, PROT_READ);
  return Array::view(array.dtype(), {array.shape().begin(), array.shape().end()},
                     static_cast<const void*>(mapping.data), mapping.owner);
}

Array guarded_output(DType type, std::vector<std::int64_t> shape, Edge edge) {
  const Mapping mapping = map_between_guards(checked_bytes(type, shape), edge);
  return Array::view(type, std::move(shape), static_cast<void*>(mapping.data), mapping.owner);
}

}  // namespace tenloom::testing
