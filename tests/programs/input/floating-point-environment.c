// targets: arm thumb v8 v6
// clang-flags: -Xclang -fexperimental-strict-floating-point
// Under FENV_ACCESS, an operation uses the rounding mode and raises its exceptions where it stands.
#include <fenv.h>
#include <math.h>

#include "check.h"

#pragma STDC FENV_ACCESS ON

volatile double one = 1, three = 3, zero = 0, not_a_number = NAN;
volatile int yes = 1;

NOINLINE double quotient_used_later(double a, double b, int wanted) {
  fesetround(FE_UPWARD);
  double quotient = a / b;
  fesetround(FE_DOWNWARD);
  return wanted ? quotient - a / b : 0;
}

NOINLINE double product_added_later(double a, double b, double c) {
  fesetround(FE_UPWARD);
  double product = a * b;
  fesetround(FE_TONEAREST);
  return product + c;
}

NOINLINE int unused_quotient_raises(double a, double b) {
  feclearexcept(FE_ALL_EXCEPT);
  (void)(a / b);
  return fetestexcept(FE_DIVBYZERO) != 0;
}

NOINLINE int comparison_raises(double a, double b, int is_quiet) {
  feclearexcept(FE_ALL_EXCEPT);
  yes = is_quiet ? !isless(a, b) : !(a < b);
  return fetestexcept(FE_INVALID) != 0;
}

int main(void) {
  CHECK(quotient_used_later(one, three, yes) == 0x1p-54);
  CHECK(product_added_later(one + 0x1p-52, one + 0x1p-52, -one) == 0x3p-52);
  CHECK(unused_quotient_raises(one, zero));
  CHECK(comparison_raises(one, not_a_number, 0));
  CHECK(!comparison_raises(one, not_a_number, 1));
  CHECK(!comparison_raises(one, three, 0));
}
