#!/usr/bin/env python3
"""make-program.py c|java: print a program of many functions, to be recorded.

The argument of the one in C is how many seconds to run; of the one in Java, how many rounds.
"""

import sys
from random import Random

FUNCTIONS, LEVELS = 4000, 25


def callees(seed: int) -> list[list[int]]:
    """Up to four callees for each function, all on the next level."""
    random, width = Random(seed), FUNCTIONS // LEVELS
    return [[(i // width + 1) * width + random.randrange(width) for _ in range(4)]
            if i < FUNCTIONS - width else [] for i in range(FUNCTIONS)]


def choice(targets: list[int], call: str) -> str:
    """A branch that mostly takes its first callee, so that hot paths repeat as in real programs."""
    if not targets:
        return ""
    limits = (236, 250, 254, 255)
    return "".join(f" if (r < {limit}) return {call % target} + 1;" for limit, target in zip(limits, targets))


def c_program(seed: int) -> str:
    lines = ["#include <pthread.h>", "#include <stdlib.h>", "#include <time.h>", "typedef unsigned long word;",
             "static inline word mix(word x) { x ^= x >> 31; return x * 0x9e3779b97f4a7c15; }",
             "static inline word stir(word x, int n) { while (n--) x = mix(x + n); return x; }"]
    lines += [f"word step_{i}(word x);" for i in range(FUNCTIONS)]
    for i, targets in enumerate(callees(seed)):
        lines.append(f"__attribute__((noinline)) word step_{i}(word x) {{\n  x = stir(x, {5 + i % 40});\n"
                     f"  unsigned r = x >> 56;{choice(targets, 'step_%d(x)')}\n  return x + r;\n}}")
    lines.append("""static time_t end;
static void *work(void *seed) {
  word x = (word)seed;
  while (time(0) < end) for (int i = 0; i < 99; i++) x += i % 3 ? step_0(x) : step_1(x);
  return (void *)x;
}
int main(int argc, char **argv) {
  pthread_t other;
  end = time(0) + atoi(argv[1]);
  pthread_create(&other, 0, work, (void *)1);
  work((void *)2);
  return pthread_join(other, 0);
}""")
    return "\n".join(lines) + "\n"


def java_program(seed: int) -> str:
    lines = ["public class Steps {", "static volatile long[] kept;", """static long stir(long x, int n) {
  kept = new long[n];
  while (n-- > 0) x = (x ^ x >>> 31) * 0x9e3779b97f4a7c15L + n;
  return x;
}"""]
    for i, targets in enumerate(callees(seed)):
        lines.append(f"static long step{i}(long x) {{ x = stir(x, {5 + i % 40}); long r = x >>> 56;"
                     f"{choice(targets, 'step%d(x)')} return x + r; }}")
    lines.append("""static void work(long x, int rounds) { while (rounds-- > 0) x += step0(x); }
public static void main(String[] args) {
  int rounds = Integer.parseInt(args[0]);
  new Thread(() -> work(1, rounds), "other").start();
  work(2, rounds);
}}""")
    return "\n".join(lines) + "\n"


print({"c": c_program, "java": java_program}[sys.argv[1]](1), end="")
