// A case that an earlier test has ruled out is dropped. Linux relies on that to link.
// modes: raw:opt
#include "check.h"

void never_defined(void);

NOINLINE int advance(int state) {
  int steps = 0;
  while (state != 0) {
    switch (state) {
    case 0: never_defined(); break;
    case 1: state = 0; break;
    case 2: state = 1; break;
    default: state = 2;
    }
    steps++;
  }
  return steps;
}

int main(void) { return advance(9) != 3 || advance(0) != 0; }
