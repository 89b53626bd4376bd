// clang-flags: -fno-builtin
// A C library writes memcpy and memset with these built-ins, so they must not call either.
#include "check.h"

static int calls;

void *memcpy(void *to, const void *from, size_t size) {
  calls++;
  while (size--) ((volatile char *)to)[size] = ((const char *)from)[size];
  return to;
}

void *memset(void *to, int byte, size_t size) {
  calls++;
  while (size--) ((volatile char *)to)[size] = byte;
  return to;
}

NOINLINE void copy(char *to, const char *from) { __builtin_memcpy_inline(to, from, 303); }
NOINLINE void fill(char *to, int byte) { __builtin_memset_inline(to, byte, 303); }

char first[305], second[305];

int main(void) {
  for (int i = 0; i < 305; i++) first[i] = i % 100 + 1;
  calls = 0;
  copy(second + 1, first);
  fill(first + 1, 0xa5);
  CHECK(calls == 0);
  for (int i = 0; i < 303; i++) CHECK(second[i + 1] == i % 100 + 1 && first[i + 1] == (char)0xa5);
  CHECK(first[0] == 1 && first[304] == 5 && second[0] == 0 && second[304] == 0);
}
