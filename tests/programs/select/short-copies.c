// Inline copies, moves and fills touch exactly their bytes, at each length and alignment.
#include "check.h"

static _Alignas(16) unsigned char memory[400];

static NOINLINE void reset(void) {
  for (volatile int at = 0; at < 400; at++) memory[at] = at;
}

// The `len` bytes at `to` should count up from `first` by `step`, and no others have changed.
static NOINLINE int holds(int to, int len, int first, int step) {
  for (volatile int at = 0; at < 400; at++)
    if (memory[at] != (unsigned char)(at >= to && at < to + len ? first + step * (at - to) : at)) return 0;
  reset();
  return 1;
}

#define AT(len, align) { \
    unsigned char *volatile hidden = memory + align; \
    unsigned char *p = __builtin_assume_aligned(hidden, align); \
    volatile int byte = 0x1a5; \
    __builtin_memcpy(p, p + 160, len); \
    CHECK(holds(align, len, align + 160, 1)); \
    __builtin_memmove(p + align, p, len); \
    CHECK(holds(2 * align, len, align, 1)); \
    __builtin_memset(p + 16, 0x5a, len); \
    CHECK(holds(align + 16, len, 0x5a, 0)); \
    __builtin_memset(p, byte, len); \
    CHECK(holds(align, len, 0xa5, 0)); \
  }
#define LENGTH(len) AT(len, 1) AT(len, 2) AT(len, 4) AT(len, 16)

int main(void) {
  reset();
  LENGTH(3) LENGTH(7) LENGTH(12) LENGTH(16) LENGTH(19) LENGTH(24) LENGTH(31) LENGTH(46) LENGTH(64) LENGTH(120)
  return 0;
}
