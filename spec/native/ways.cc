// Keeps 20 MB in each of the ways that a program gets memory. With tcmalloc, then writes its
// samples and its growth stacks.
#include <cstdlib>
#include <fstream>
#include <new>
#include <string>

enum { SIZE = 1 << 20 };
struct alignas(256) Aligned {
  char bytes[SIZE];
};
static void *volatile kept;

#define WAY(name, count, allocation) \
  extern "C" __attribute__((noinline)) void name() { \
    for (int i = 0; i < (count); i++) { \
      kept = (allocation); \
    } \
  }

WAY(by_malloc, 20, malloc(SIZE))
WAY(by_realloc, 20, realloc(kept = malloc(1), SIZE))
WAY(by_new, 20, new char[SIZE])
WAY(by_aligned_new, 20, new Aligned)
WAY(by_nothrow_new, 20, new (std::nothrow) char[SIZE])
WAY(by_small, 200000, new char[100])

struct MallocExtension {
  static MallocExtension *instance();
  void GetHeapSample(std::string *text);
  void GetHeapGrowthStacks(std::string *text);
};

int main() {
  by_malloc();
  by_realloc();
  by_new();
  by_aligned_new();
  by_nothrow_new();
  by_small();
#ifdef TCMALLOC
  std::string sample, growth;
  MallocExtension::instance()->GetHeapSample(&sample);
  MallocExtension::instance()->GetHeapGrowthStacks(&growth);
  std::ofstream("sample") << sample;
  std::ofstream("growth") << growth;
#endif
}
