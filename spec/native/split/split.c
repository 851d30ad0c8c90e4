/* Spends three quarters of its time under heavy and a quarter under light, in many short turns.
 * Its arguments are the number of turns, and optionally the steps in a turn of each. */
#include <stdio.h>
#include <stdlib.h>

static volatile unsigned long sink;

#define SPIN(name) \
  __attribute__((noinline)) static void name(long steps) { \
    unsigned long x = __LINE__; \
    for (long i = 0; i < steps; i++) { \
      x = (x ^ (x >> 7)) * 6364136223846793005UL + 1; \
    } \
    sink = x; \
  }

SPIN(heavy)
SPIN(light)

int main(int count, char **words) {
  long turns = count > 1 ? strtol(words[1], NULL, 10) : 0;
  for (long i = 0; i < turns; i++) {
    heavy(count > 3 ? strtol(words[2], NULL, 10) : 3000000);
    light(count > 3 ? strtol(words[3], NULL, 10) : 1000000);
  }
  puts("done");
  return 0;
}
