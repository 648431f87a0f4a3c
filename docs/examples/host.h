// What the two C hosts share: reading the module, and stopping at the first failure.
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 1000, BLOCK_SIZE = 128, BLOCKS = (COUNT + BLOCK_SIZE - 1) / BLOCK_SIZE };

// Both APIs give 0 for success.
#define CHECK(call)                                                             \
  do {                                                                          \
    int failure = (call);                                                       \
    if (failure != 0) {                                                         \
      fprintf(stderr, "%s:%d: %s gave %d\n", __FILE__, __LINE__, #call, failure); \
      exit(1);                                                                  \
    }                                                                           \
  } while (0)

// Reads the file that the only argument names. The caller frees the result.
static void *read_module(int argc, char **argv, size_t *size) {
  if (argc != 2) {
    fprintf(stderr, "usage: %s saxpy.spv\n", argv[0]);
    exit(2);
  }
  FILE *file = fopen(argv[1], "rb");
  if (file == NULL) {
    perror(argv[1]);
    exit(2);
  }
  CHECK(fseek(file, 0, SEEK_END));
  *size = ftell(file);
  rewind(file);
  void *words = malloc(*size);
  CHECK(words == NULL || fread(words, 1, *size, file) != *size);
  fclose(file);
  return words;
}

static void fill(float *x, float *y) {
  for (int index = 0; index < COUNT; index++) {
    x[index] = index;
    y[index] = 1;
  }
}

static void show(const float *y) { printf("y[1] = %g, y[%d] = %g\n", y[1], COUNT - 1, y[COUNT - 1]); }
