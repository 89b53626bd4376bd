// Every kind of definition ends up where the linker and the loader expect it.
// clang-flags: -fcommon
#include <stdint.h>
#include <string.h>
#include <wchar.h>

#include "check.h"

int common[3];
static int zeros[1000];
_Alignas(4096) char aligned[3] = {1};
static __thread int thread_zero;
__thread long long thread_value = 0x100000002;
int numbers[4] = {10, 20, 30, 40};
int *const pointers[] = {numbers + 3, common, zeros + 999, 0};
const char *const strings[] = {"needle", "haystack needle" + 9, "a\0b", ""};
const wchar_t *wide = L"wide";
extern int missing __attribute__((weak));
int *to_missing = &missing;

__attribute__((section("listed"), used, retain)) static const int first = 5, second = 6;
extern const int __start_listed[], __stop_listed[];

NOINLINE static int twice(int value) { return 2 * value; }
int twice_again(int) __attribute__((alias("twice")));
extern int numbers_again[4] __attribute__((weak, alias("numbers")));
static void *choose(void) { return twice; }
int chosen(int) __attribute__((ifunc("choose")));
int (*volatile functions[])(int) = {twice, twice_again};

static int order;
__attribute__((constructor)) static void last(void) { order = order * 10 + 3; }
__attribute__((constructor(1000))) static void middle(void) { order = order * 10 + 2; }
__attribute__((constructor(200))) static void early(void) { order = order * 10 + 1; }
__attribute__((destructor)) static void leave(void) { _Exit(order == 123 ? 0 : 2); }

NOINLINE static int by_address(int which) {
  static void *const table[] = {&&a, &&b, &&c};
  goto *table[which];
a: return 7;
b: return twice(which);
c: return twice(which) + 1;
}

NOINLINE static int by_distance(int which) {
  static const int table[] = {&&a - &&b, 0, &&c - &&b};
  goto *(&&b + table[which]);
a: return 7;
b: return twice(which);
c: return twice(which) + 1;
}

int main(void) {
  for (volatile int at = 0; at < 3; at++) {
    int expected = at == 0 ? 7 : at == 1 ? 2 : 5;
    CHECK(by_address(at) == expected && by_distance(at) == expected);
    CHECK(*pointers[at] == (at == 0 ? 40 : 0));
    CHECK(strcmp(strings[at], at < 2 ? "needle" : "a") == 0);
  }
  char *volatile address = aligned;
  CHECK((uintptr_t)address % 4096 == 0 && *address == 1);
  CHECK(thread_zero++ == 0 && thread_value == 0x100000002);
  CHECK(wcslen(wide) == 4 && to_missing == 0);
  CHECK(__stop_listed - __start_listed == 2 && __start_listed[0] + __start_listed[1] == 11);
  CHECK(functions[0](4) == 8 && functions[1](5) == 10 && chosen(6) == 12 && numbers_again[1] == 20);
  // The destructor gives the real status.
  return 3;
}
