// "+g" may be given memory, which must then hold the input.
#include "check.h"

NOINLINE int kept(int x) {
  x += 2;
  asm volatile("" : "+g"(x) : : "memory");
  return x;
}

int main(void) { CHECK(kept(40) == 42); }
