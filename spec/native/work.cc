// Overloads, a template and a lambda, some of them inlined.
#include <algorithm>
#include <vector>

namespace shop {
volatile long sink;

template <typename T> __attribute__((noinline)) void sort(T count) {
  std::vector<T> items;
  for (T i = 0; i < count; i++) {
    items.push_back(i * 7919 % 10007);
  }
  std::sort(items.begin(), items.end(), [](T a, T b) { return a > b; });
  sink = sink + items[0];
}

__attribute__((noinline)) void add(int count) {
  while (count-- > 0) {
    sink = sink * 3 + count;
  }
}

__attribute__((noinline)) void add(double count) {
  while (count-- > 0) {
    sink = sink * 5 + 1;
  }
}
} // namespace shop

int main() {
  shop::sort<long>(600000);
  shop::add(10000000);
  shop::add(1e7);
}
