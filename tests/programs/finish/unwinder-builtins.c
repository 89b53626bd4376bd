// What collectors and unwinders ask of a frame: saved registers, its address, and a way out of it.
// targets: arm thumb thumb1
#include "check.h"
#include <stdint.h>

NOINLINE int is_on_stack(uintptr_t secret_inverted, uintptr_t *top) {
  for (uintptr_t *word = __builtin_dwarf_cfa(); word < top; word++)
    if (~*word == secret_inverted) return 1;
  return 0;
}

NOINLINE int collect(uintptr_t secret_inverted) {
  __builtin_unwind_init();
  volatile int found = is_on_stack(secret_inverted, __builtin_dwarf_cfa());
  return found;
}

NOINLINE char *frame_address(void) { return __builtin_dwarf_cfa(); }

static char *expected_sp;
NOINLINE void handler(void) { exit(__builtin_dwarf_cfa() != expected_sp); }

NOINLINE void leave(int adjustment) {
  expected_sp = (char *)__builtin_dwarf_cfa() + adjustment;
  __builtin_eh_return(adjustment, handler);
}

int main(void) {
  char *sp;
  __asm__ volatile("mov %0, sp" : "=r"(sp));
  CHECK(frame_address() == sp);

  __asm__ volatile("mov r10, %0" : : "l"(0x5a00) : "r10");
  CHECK(collect(~(uintptr_t)0x5a00));

  leave(-16);
  return 1;
}
