// A `restrict` pointer that is found to equal a number is still the way to its object.
// modes: raw:opt
#include <sys/mman.h>

#include "check.h"

#define FIXED ((int *)0x30000000)

NOINLINE int written_twice(int *restrict p) {
  *p = 1;
  if (p == FIXED) *p = 2;
  return *p;
}

int main(void) {
  int *volatile page = mmap(FIXED, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
  CHECK(written_twice(page) == 2);
}
