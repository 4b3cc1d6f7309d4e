// A C99 user of the module in standalone_test.cpp. It prints each expectation that fails.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "module.h"
#include "other.h"

#define EXPECT(condition) ((condition) ? 0 : printf("line %d: %s, after \"%s\"\n", __LINE__, #condition, error))

enum { length = 1 << 20 };

static char error[200];
static const tenloom_context reporting = {.error = error, .error_size = sizeof error};
static float x[length], y[length], z[length];

static bool says(const char* text) { return strstr(error, text) != NULL; }

typedef struct {
  int64_t tasks, allocations, releases;
} Host;

static void backwards(void* user, int64_t count, void (*task)(void*, int64_t), void* state) {
  ((Host*)user)->tasks = count;
  while (count-- > 0) task(state, count);
}

static void* misaligned(void* user, size_t bytes) {
  ++((Host*)user)->allocations;
  return (char*)malloc(bytes + 1) + 1;
}

static void release(void* user, void* memory) {
  ++((Host*)user)->releases;
  free((char*)memory - 1);
}

static void* exhausted(void* user, size_t bytes) {
  (void)user, (void)bytes;
  return NULL;
}

static void contexts(void) {
  for (int i = 0; i < length; ++i) x[i] = (float)(i % 7);
  EXPECT(smooth(x, y, length) == TENLOOM_SUCCESS && y[3] == 14 && y[length - 2] == 10);

  Host host = {0};
  tenloom_context context = {3, backwards, misaligned, release, &host, error, sizeof error};
  strcpy(error, "stale");
  EXPECT(smooth_with(&context, x, z, length) == TENLOOM_SUCCESS && error[0] == '\0');
  EXPECT(memcmp(y, z, sizeof y) == 0);
  EXPECT(host.tasks == 3 && host.allocations == 1 && host.releases == 1);
  EXPECT(smooth_with(NULL, x, z, length) == TENLOOM_SUCCESS);

  context.allocate = exhausted;
  EXPECT(smooth_with(&context, x, z, length) == TENLOOM_OUT_OF_MEMORY && says("cannot allocate"));
  context.threads = -2;
  EXPECT(smooth_with(&context, x, z, length) == TENLOOM_BAD_SIZE && says("-2 threads"));
  context.error_size = 4;
  EXPECT(smooth_with(&context, x, z, length) == TENLOOM_BAD_SIZE && strcmp(error, "smo") == 0);
}

static void refusals(void) {
  y[0] = -1;
  EXPECT(smooth_with(&reporting, x, y, -5) == TENLOOM_BAD_SIZE && says("smooth: n is negative when n = -5"));
  EXPECT(smooth_with(&reporting, x, y, INT64_MAX) == TENLOOM_UNMET_REQUIREMENT && says("limit"));
  EXPECT(twice_with(&reporting, x, y, 9, 9, INT64_MAX / 4, 9) == TENLOOM_BAD_SIZE && says("overflows"));
  EXPECT(smooth_with(&reporting, NULL, y, 9) == TENLOOM_NULL_POINTER && says("x is a null pointer"));
  EXPECT(smooth_with(&reporting, y + 7, y, 9) == TENLOOM_OVERLAP && says("output y overlaps x"));
  EXPECT(fourth_with(&reporting, x, y, 3) == TENLOOM_UNMET_REQUIREMENT && says("when n = 3"));
  EXPECT(y[0] == -1);
  EXPECT(fourth(x, y, 4) == TENLOOM_SUCCESS && y[0] == 3);

  int32_t at[] = {2, 99};
  EXPECT(pick(x, at, y, 5, 1) == TENLOOM_SUCCESS && y[0] == 2);
  EXPECT(pick(NULL, NULL, NULL, 0, 0) == TENLOOM_SUCCESS);
  EXPECT(pick_with(&reporting, x, at, y, 5, 2) == TENLOOM_OUT_OF_BOUNDS && says("99 when n = 5, m = 2"));
}

static void strides(void) {
  float image[] = {1, 2, -1, 3, 4, -1, -1};
  float out[] = {0, 0, 0, 0, 0, 0};
  EXPECT(twice(image, out, 2, 2, 3, 4) == TENLOOM_SUCCESS && out[1] == 4 && out[2] == 0 && out[4] == 6);
  EXPECT(twice(image, out, 2, 2, 0, 2) == TENLOOM_SUCCESS && out[2] == 2);
  EXPECT(twice_with(&reporting, image, out, 2, 2, -3, 2) == TENLOOM_BAD_SIZE && says("x_stride0 is negative"));
  EXPECT(twice_with(&reporting, image, out, 2, 2, 3, 1) == TENLOOM_OVERLAP && says("rows of output y"));
  EXPECT(twice(image, image + 1, 2, 2, 3, 3) == TENLOOM_OVERLAP);
  EXPECT(twice(image, image, 2, 2, 3, 2) == TENLOOM_OVERLAP);
  EXPECT(twice(image, image, 2, 2, 3, 3) == TENLOOM_SUCCESS && image[2] == -1 && image[4] == 8);
  // Two crops may lie in each other's gaps.
  EXPECT(twice(image, image + 2, 2, 1, 3, 3) == TENLOOM_SUCCESS && image[2] == 4 && image[5] == 12);
}

static void products(void) {
  // Row i of the result is 64 times the one value in row i of the first factor.
  for (int i = 0; i < 64 * 64; ++i) x[i] = (float)(i / 64), y[i] = 1;
  EXPECT(product(x, y, z) == TENLOOM_SUCCESS && z[64 * 5 + 9] == 5 * 64);
}

static void hostile_names(void) {
  const bool flags[] = {true, false};
  EXPECT(tenloom_tanh_with(&reporting, x, flags, y, 2) == TENLOOM_SUCCESS && y[0] == 5 && y[1] == 1);
  EXPECT(tenloom_tanh_with(&reporting, NULL, flags, y, 2) == TENLOOM_NULL_POINTER && says("%s\"*/\\\n?\?/ is a null"));
}

int main(void) {
  contexts();
  refusals();
  strides();
  hostile_names();
  products();
  return 0;
}
