// Classifies a photograph with the source that `resnet18 --emit` writes. It needs neither Tenloom nor LLVM, and stb
// only to decode the file. docs/networks.md says how to build it.

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include <stb/stb_image.h>

#include "resnet18.h"

enum { side = 224, classes = 1000 };

static float image[3 * side * side];
static float logits[classes];
static float probabilities[classes];

static bool classify(const char* path) {
  int rows = 0;
  int columns = 0;
  stbi_uc* photo = stbi_load(path, &columns, &rows, NULL, 3);
  if (!photo) {
    const char* reason = stbi_failure_reason();
    fprintf(stderr, "classify: cannot read the picture %s: %s\n", path, reason ? reason : "it is damaged");
    return false;
  }
  char reason[200];
  const tenloom_context context = {.error = reason, .error_size = sizeof reason};
  int status = preprocess_with(&context, photo, image, rows, columns);
  stbi_image_free(photo);
  if (status == TENLOOM_SUCCESS) status = resnet18_with(&context, image, logits, probabilities);
  if (status != TENLOOM_SUCCESS) fprintf(stderr, "classify: %s\n", reason);
  return status == TENLOOM_SUCCESS;
}

/// As raw floats.
static bool save_logits(const char* path) {
  FILE* file = fopen(path, "wb");
  bool saved = file && fwrite(logits, sizeof logits, 1, file) == 1;
  if (file && fclose(file) != 0) saved = false;
  if (!saved) fprintf(stderr, "classify: cannot write %s\n", path);
  return saved;
}

int main(int count, char** arguments) {
  const bool saves = count == 4 && strcmp(arguments[2], "--logits") == 0;
  if (count != 2 && !saves) {
    fputs("usage: classify PHOTO [--logits FILE]\n", stderr);
    return 2;
  }
  if (!classify(arguments[1])) return 1;

  int best = 0;
  for (int i = 1; i < classes; ++i)
    if (probabilities[i] > probabilities[best]) best = i;
  printf("%5.1f%%  class %d\n", 100 * probabilities[best], best);
  return saves && !save_logits(arguments[3]) ? 1 : 0;
}
