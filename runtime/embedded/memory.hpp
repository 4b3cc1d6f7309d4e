#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdlib>

namespace tenloom::embedded {

/// `cache_line` is the alignment of every array and arena, which is also that of the widest vector.
constexpr std::size_t cache_line = 64;

/// `allocate_aligned` returns memory for `std::free`, aligned to a cache line, or null if there is not enough.
inline void* allocate_aligned(std::size_t bytes) {
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  const bool large = bytes >= huge_page;
  void* memory = nullptr;
  if (posix_memalign(&memory, large ? huge_page : cache_line, bytes == 0 ? 1 : bytes) != 0) return nullptr;
#ifdef MADV_HUGEPAGE
  // Huge pages spare a strided walk most of its TLB misses. This is only advice, so a refusal does not matter.
  if (large) madvise(memory, bytes - bytes % huge_page, MADV_HUGEPAGE);
#endif
  return memory;
}

}  // namespace tenloom::embedded
