// An indirect call that can throw turns out late to be one of `sqrt`.
// modes: raw:opt
#include "check.h"

extern "C" double sqrt(double);
double (*const steps[2])(double) = {sqrt, sqrt};
volatile int destroyed;
volatile double given = 16;

struct Guard {
  ~Guard() { destroyed = 1; }
};

NOINLINE double fourth_root(double x) {
  Guard guard;
  for (int i = 0; i < 2; i++) x = steps[i](x);
  return x;
}

int main() { CHECK(fourth_root(given) == 2 && destroyed); }
