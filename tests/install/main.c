// usage: app VALUE. Succeeds if the kernel was built with weights of that value.

#include <stdlib.h>

#include "layer.h"

int main(int count, char** words) {
  static float x[3 * 256];
  static float y[3 * 128];
  for (int i = 0; i < 3 * 256; ++i) x[i] = 1;
  if (count != 2 || layer(x, y, 3) != 0) return 2;
  for (int i = 0; i < 3 * 128; ++i) {
    if (y[i] != 256 * strtof(words[1], NULL)) return 1;
  }
  return 0;
}
