// An exception passes through functions of assembly that describe their frames.
// targets: not thumb1
#include "check.h"

extern "C" {
__attribute__((visibility("hidden"))) void small_frame(void (*)()), large_frame(void (*)());
}

__asm__(".macro function name\n .globl \\name; .hidden \\name; .type \\name, %function; .p2align 2\n"
        "\\name: .fnstart\n.endm\n"
        ".text\n"
        "function small_frame\n"
        "  .save {r4, lr}; push {r4, lr}; .pad #8; sub sp, sp, #8\n"
        "  mov r4, #0; blx r0; udf #0; .fnend\n"
        "function large_frame\n"
        "  .save {r3-r5, r7, r9, lr}; push {r3-r5, r7, r9, lr}\n"
        "  .setfp r7, sp, #12; add r7, sp, #12; sub sp, sp, #1024\n"
        "  mov r4, #0; mov r5, #0; blx r0; udf #0; .fnend\n");

static void thrower() { throw 5; }

NOINLINE static int caught(void (*through)(void (*)()), int kept) {
  try {
    through(thrower);
  } catch (int value) {
    return value + kept;
  }
  return 0;
}

int main() {
  volatile int kept = 30;
  CHECK(caught(small_frame, kept) == 35 && caught(large_frame, kept) == 35);
  return 0;
}
