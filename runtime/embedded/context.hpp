#pragma once

// What the callers of a standalone function see. From its guard on, this is copied whole into generated headers and
// sources, so it is C99 too. Programs and stored libraries rely on it, and it must never change.

// NOLINTBEGIN(modernize-use-using)
#ifndef TENLOOM_CONTEXT_DECLARED
#define TENLOOM_CONTEXT_DECLARED

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// What a function returns. After TENLOOM_OUT_OF_BOUNDS its outputs are unspecified; any other failure writes nothing.
enum tenloom_status {
  TENLOOM_SUCCESS = 0,
  TENLOOM_UNSUPPORTED_CPU = 1,    // This CPU runs none of the targets.
  TENLOOM_BAD_SIZE = 2,           // A dimension, stride or thread count is negative, or a size overflows.
  TENLOOM_UNMET_REQUIREMENT = 3,  // The dimensions do not meet a requirement of the function.
  TENLOOM_NULL_POINTER = 4,       // The pointer to an array that is not empty is null.
  TENLOOM_OVERLAP = 5,            // An output overlaps another argument, or its own rows overlap.
  TENLOOM_OUT_OF_MEMORY = 6,      // There is not enough memory for intermediate results.
  TENLOOM_OUT_OF_BOUNDS = 7,      // An index that was checked as the function ran was out of bounds.
  TENLOOM_BAD_CONSTANTS = 8       // The source was built with a file of constants that is not its own.
};

// How to make one call. A field that is zero or null has its default, as they all do if the context itself is null.
typedef struct tenloom_context {
  // The most threads to use, the caller's included. By default, every CPU that the process may use.
  int threads;
  // Replaces the built-in threads. It must call task(state, i) once for each i from 0 to count - 1, on any threads and
  // in any order, and return when all are done.
  void (*parallel_for)(void* user, int64_t count, void (*task)(void* state, int64_t i), void* state);
  // Gives memory, of any alignment, for intermediate results, or null if there is none. A call asks at most once, and
  // hands it to `release`, unless that is null, before it returns.
  void* (*allocate)(void* user, size_t bytes);
  void (*release)(void* user, void* memory);
  // The first argument of those three.
  void* user;
  // Room for the reason of a failure, which is cut to fit and ends in a zero byte. Success leaves it empty.
  char* error;
  size_t error_size;
} tenloom_context;

#endif
// NOLINTEND(modernize-use-using)
