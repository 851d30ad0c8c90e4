/* The program behind spec/fixtures/elf and spec/fixtures/perf_data: see make-fixtures.sh. */
static volatile unsigned long sink;

static inline __attribute__((always_inline)) void spin(unsigned long count) {
  while (count-- > 0) {
    sink += count;
  }
}

__attribute__((noinline)) void leaf(void) {
  spin(6000000);
}

__attribute__((noinline)) void middle(void) {
  leaf();
  sink++;
}

void _start(void) { /* NOLINT */
  __asm__ volatile(".cfi_undefined rip");
  middle();
  __asm__ volatile("syscall" : : "a"(60), "D"(0));
}
