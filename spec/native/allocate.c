/* Keeps memory from three call paths, and spends a little time. */
#include <stdlib.h>

static void *volatile kept;
static volatile unsigned long sink;

__attribute__((noinline)) static void keep(size_t size, int count) {
  while (count-- > 0) {
    kept = malloc(size);
  }
}

__attribute__((noinline)) static void keep_small(void) {
  keep(100, 20000);
  sink++;
}

__attribute__((noinline)) static void keep_large(void) {
  kept = calloc(3, 1 << 20);
  keep(50000, 40);
  sink++;
}

__attribute__((noinline)) static void spin(void) {
  for (int i = 0; i < 50000000; i++) {
    sink = sink * 3 + 1;
  }
}

int main(void) {
  keep_small();
  keep_large();
  spin();
  return 0;
}
