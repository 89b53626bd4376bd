// Exceptions pass through every shape of frame, and leave the catcher's registers as they were.
// gcc-flags: -fexceptions
#include <stdarg.h>
#include <string.h>

#include "check.h"

extern "C" int through_gcc(int (*callee)(int), int value);

static volatile int seed = 3;
static int destroyed;

struct Guard {
  ~Guard() { destroyed++; }
};

NOINLINE static int thrower(int value) {
  if (seed) throw value;
  return value;
}

NOINLINE static void touch(void *bytes) { asm volatile("" : : "r"(bytes) : "memory"); }

NOINLINE static int many_registers(int value) {
  int a = seed, b = seed, c = seed, d = seed, e = seed, f = seed, g = seed, h = seed;
  return ((((((thrower(value) * a ^ b) * c) ^ d) * e) ^ f) * g) ^ h;
}

NOINLINE static int many_doubles(int value) {
  double a = seed, b = seed, c = seed, d = seed, e = seed, f = seed, g = seed, h = seed;
  return (int)((((thrower(value) * a + b) * c + d) * e + f) * g + h);
}

template <int size> NOINLINE static int large(int value) {
  char bytes[size];
  touch(bytes);
  return many_doubles(value) + bytes[0];
}

NOINLINE static int dynamic(int value) {
  Guard guard;
  double kept = seed;
  char *bytes = (char *)__builtin_alloca(seed * 1000);
  touch(bytes);
  return (int)(thrower(value) * kept);
}

NOINLINE static int over_aligned(int value) {
  alignas(256) char bytes[40];
  Guard guard;
  touch(bytes);
  return thrower(value) + bytes[0];
}

NOINLINE static int variadic(int count, ...) {
  va_list arguments;
  va_start(arguments, count);
  int value = va_arg(arguments, int);
  va_end(arguments);
  return thrower(value) + count;
}

struct Big {
  int words[40];
};

NOINLINE static int by_value(int value, Big big) {
  touch(&big);
  return thrower(value) + big.words[seed];
}

NOINLINE static int early_exit(int value) {
  if (value == 0) return 1;
  return many_registers(value) + 1;
}

NOINLINE static void expect(int (*callee)(int), int value) {
  int a = seed, b = seed + 1, c = seed + 2, d = seed + 3;
  double x = seed * 0.5, y = seed * 1.5, z = seed * 2.5;
  try {
    callee(value);
    CHECK(!"it throws");
  } catch (int caught) {
    CHECK(caught == value);
  }
  CHECK(a == 3 && b == 4 && c == 5 && d == 6 && x == 1.5 && y == 4.5 && z == 7.5);
}

int main() {
  expect(many_registers, 1);
  expect(many_doubles, 2);
  expect(large<200>, 3);
  expect(large<400>, 4);
  expect(large<600>, 5);
  expect(large<300000>, 6);
  expect(dynamic, 7);
  expect(over_aligned, 8);
  expect([](int value) { return variadic(1, value); }, 9);
  expect([](int value) { return by_value(value, Big{}); }, 10);
  expect(early_exit, 11);
  expect([](int value) { return through_gcc(dynamic, value); }, 12);
  CHECK(destroyed == 3);
}
