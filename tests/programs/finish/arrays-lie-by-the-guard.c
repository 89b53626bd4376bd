// A protected frame has its arrays above its other variables.
// An overflow then reaches the guard, and no variable on the way.
// clang-flags: -fstack-protector-strong
// targets: arm
#include <stdint.h>

struct account { int allowed, user, group, tries, expiry; };

__attribute__((noinline)) int above(char *array, struct account *other) {
  __asm__ volatile("" : "+r"(array), "+r"(other) : : "memory");
  return (uintptr_t)array > (uintptr_t)other;
}

__attribute__((noinline)) int login(void) {
  struct account account = {0};
  char name[12];
  return above(name, &account);
}

int main(void) { return !login(); }
