// The address of a Thumb function is odd, also as a distance, and when inline assembly defines it.
// targets: thumb
#include <stdint.h>
#include "check.h"

#pragma GCC visibility push(hidden)
extern const int32_t distance;
int inner(void);
#pragma GCC visibility pop

__asm__(".text; .p2align 2; .globl distance; .hidden distance\n"
        "distance: .long seven - distance\n"
        ".thumb_func; seven: movs r0, #7; bx lr\n");

__attribute__((naked, used)) static void outer(void) {
  __asm__("bx lr; .globl inner; .hidden inner; .thumb_func; inner: movs r0, #8; bx lr");
}

int main(void) {
  int (*volatile pointer)(void) = (int (*)(void))((uintptr_t)&distance + distance);
  CHECK(pointer() == 7);
  pointer = inner;
  CHECK(pointer() == 8);
  return 0;
}
