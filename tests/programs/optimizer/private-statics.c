// A static whose address goes nowhere is still reached by pointers that a pass has rewritten.
// modes: raw:opt
#include "check.h"

static int chosen[16], least[8];

NOINLINE int through_a_table(int k) {
  int *p;
  switch (k) {
    case 0: p = &chosen[3]; break;
    case 1: p = &chosen[0]; break;
    case 2: p = &chosen[7]; break;
    case 3: p = &chosen[2]; break;
    case 4: p = &chosen[11]; break;
    default: p = &chosen[5];
  }
  chosen[0] = 1;
  *p = 2;
  return chosen[0];
}

NOINLINE int through_a_minimum(int i, int j) {
  int *lower = &least[i], *other = &least[j];
  if (other < lower) lower = other;
  least[0] = 1;
  int seen = *lower;
  least[0] = 2;
  return seen;
}

int main(void) {
  volatile int zero = 0, one = 1;
  CHECK(through_a_table(one) == 2);
  CHECK(through_a_minimum(zero, one) == 1);
}
