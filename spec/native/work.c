/* Spends time in each way that a recording must follow. Its argument is a library made of itself.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline))

enum { ROUNDS = 6000000, PAGE = 4096 };
static volatile unsigned long sink;

static inline __attribute__((always_inline)) unsigned long mix(unsigned long x) {
  return (x ^ x >> 31) * 0x9e3779b97f4a7c15;
}

static inline __attribute__((always_inline)) void stir(void) {
  for (int i = 0; i < ROUNDS; i++) {
    sink = mix(sink + 1);
  }
}

#ifdef LIBRARY
APART void in_library(void) {
  stir();
}
#else
APART static void *in_thread(void *argument) {
  stir();
  return argument;
}

APART static void in_child(void) {
  stir();
}

APART static void after_exec(void) {
  stir();
}

APART static void in_handler(int number) {
  stir();
  sink += (unsigned)number;
}

APART static int compare(const void *a, const void *b) {
  for (int i = 0; i < 100; i++) {
    sink = mix(sink);
  }
  return *(const int *)a - *(const int *)b;
}

APART static void in_libc(void) {
  static int numbers[10000];
  qsort(numbers, sizeof numbers / sizeof *numbers, sizeof *numbers, compare);
  sink++;
}

APART static void in_kernel(void) {
  static char buffer[1 << 20];
  int zeros = open("/dev/zero", O_RDONLY);
  for (int i = 0; i < 300; i++) {
    sink += (unsigned long)read(zeros, buffer, sizeof buffer);
  }
}

APART static void in_deep_frame(void) {
  volatile char room[32768];
  room[0] = 0;
  stir();
  sink += (unsigned long)room[0];
}

/* push %rbp; mov %rsp, %rbp; 1: dec %rdi; jnz 1b; pop %rbp; ret */
APART static void in_jit(void) {
  static const unsigned char code[] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0xff,
                                       0xcf, 0x75, 0xfb, 0x5d, 0xc3};
  union {
    unsigned char *bytes;
    void (*run)(long);
  } page = {mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | 0x20, -1, 0)};
  for (size_t i = 0; i < sizeof code; i++) {
    page.bytes[i] = code[i];
  }
  char path[64];
  (void)snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
  FILE *map = fopen(path, "w");
  (void)fprintf(map, "%lx %zx compiled at run time\n", (unsigned long)page.bytes, sizeof code);
  (void)fclose(map);
  page.run(10L * ROUNDS);
  sink++;
}

int main(int count, char **words) {
  if (count < 2) {
    after_exec();
    return 0;
  }
  pthread_t thread;
  pthread_create(&thread, NULL, in_thread, NULL);
  pthread_join(thread, NULL);
  if (fork() == 0) {
    in_child();
    return execl(words[0], words[0], (char *)NULL);
  }
  wait(NULL);
  union {
    void *symbol;
    void (*run)(void);
  } loaded = {dlsym(dlopen(words[1], RTLD_NOW), "in_library")};
  loaded.run();
  (void)signal(SIGUSR1, in_handler);
  (void)raise(SIGUSR1);
  in_libc();
  in_kernel();
  in_deep_frame();
  in_jit();
  return 0;
}
#endif
