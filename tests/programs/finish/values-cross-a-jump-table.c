// A leaf keeps values in every scratch register, r12 too, while it jumps through a table.
#include "check.h"

volatile int inputs[8] = {3, 5, 7, 11, 13, 17, 19, 23};

NOINLINE int choose(unsigned which) {
  int a = inputs[0] + 1, b = inputs[1] + 1, c = inputs[2] + 1, d = inputs[3] + 1;
  int e = inputs[4] + 1, f = inputs[5] + 1, g = inputs[6] + 1;
  switch (which) {
  case 0: inputs[7] = a; break;
  case 1: inputs[7] = b * c; break;
  case 2: inputs[7] = c - d; break;
  case 3: inputs[7] = d ^ e; break;
  case 4: inputs[7] = e | f; break;
  case 5: inputs[7] = f & g; break;
  case 6: inputs[7] = g << a; break;
  }
  return a * b + c * d + e * f + g + inputs[7];
}

int main(void) {
  static const int chosen[] = {4, 48, -4, 2, 30, 16, 320};
  for (unsigned which = 0; which < 7; which++) CHECK(choose(which) == 392 + chosen[which]);
}
