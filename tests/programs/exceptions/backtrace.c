// `backtrace` walks C frames that have unwind tables.
// clang-flags: -funwind-tables
#include <execinfo.h>

#include "check.h"

static void *returns[4];
static volatile int size = 100;

NOINLINE static int innermost(void) {
  void *found[16];
  returns[0] = __builtin_return_address(0);
  CHECK(backtrace(found, 16) >= 5);
  for (int depth = 0; depth < 4; depth++) CHECK(((long)found[depth + 1] | 1) == ((long)returns[depth] | 1));
  return size;
}

NOINLINE static int with_doubles(void) {
  double kept = size;
  returns[1] = __builtin_return_address(0);
  return (int)(innermost() * kept);
}

NOINLINE static int with_array(void) {
  volatile char bytes[size];
  returns[2] = __builtin_return_address(0);
  bytes[0] = 0;
  return with_doubles() + bytes[0];
}

int main(void) {
  returns[3] = __builtin_return_address(0);
  CHECK(with_array() == 10000);
}
