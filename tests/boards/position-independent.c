// Under RWPI variables are found from `r9`, and under ROPI code and constants from `pc`.
#include <string.h>

int counter = 5;
static const int squares[] = {0, 1, 4, 9};
static volatile int chosen = 3;

__attribute__((noinline)) static int twice(int x) { return 2 * x; }

__attribute__((used)) static int body(void) {
  int (*volatile function)(int) = twice;
  counter += function(squares[chosen]);
  return counter;
}

// Runs `body` with `base` for the static base.
__attribute__((naked)) static int with_base(void *base) {
  __asm__("push {r4, lr}\n mov r4, r9\n mov r9, r0\n bl body\n mov r9, r4\n pop {r4, pc}");
}

// Where the linker has put `counter`, and how far that is from the static base.
__attribute__((naked)) static int *linked_counter(void) {
  __asm__("ldr r0, 1f\n bx lr\n .p2align 2\n 1: .long counter");
}
__attribute__((naked)) static int counter_offset(void) {
  __asm__("ldr r0, 1f\n bx lr\n .p2align 2\n 1: .long counter(sbrel)");
}

int main(void) {
  int copy[64];
  memcpy(copy, linked_counter() - 32, sizeof copy);
  int result = with_base((char *)&copy[32] - counter_offset());
#ifdef __ARM_RWPI
  return !(result == 23 && copy[32] == 23 && *linked_counter() == 5);
#else
  return !(result == 23 && copy[32] == 5 && *linked_counter() == 23);
#endif
}
