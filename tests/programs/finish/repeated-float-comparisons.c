// A comparison of floats is dropped only while the flags and its registers are as it left them.
#include "check.h"

NOINLINE static int least(const float *values, int count, float *found) {
  float best = values[0];
  int at = 0;
  for (int n = 1; n < count; n++) {
    int is_less = values[n] < best;
    at = is_less ? n : at;
    best = is_less ? values[n] : best;
  }
  *found = best;
  return at;
}

NOINLINE static int halvings(double value, double limit) {
  int count = value > limit;
  value /= 2;
  count += value > limit ? 10 : 0;
  value /= 2;
  return count + (value > limit ? 100 : 0);
}

int main(void) {
  volatile double limit = 1;
  volatile int count = 7;
  float values[] = {5, 7, 3, __builtin_nanf(""), 3, 2, 4}, found;
  CHECK(least(values, count, &found) == 5 && found == 2);
  CHECK(least(values, count - 2, &found) == 2 && found == 3);
  CHECK(halvings(limit * 1.5, limit) == 1);
  CHECK(halvings(limit * 3, limit) == 11);
  CHECK(halvings(limit * 5, limit) == 111);
}
