// The vector table and the reset handler, for QEMU's MPS2 boards. newlib's `_start` does the rest.
#include <stdint.h>
#include <unistd.h>

#ifndef FIRST_STACK
#define FIRST_STACK 0x20010000
#endif

#define CPACR (*(volatile uint32_t *)0xe000ed88)

typedef void (*Handler)(void);

_Noreturn void _start(void);

static void reset(void) {
#ifdef __ARM_FP
  CPACR |= 0xf << 20;  // The FPU is off until coprocessors 10 and 11 are opened.
  __asm__ volatile("dsb\n isb" ::: "memory");
#endif
  _start();
}

static void fault(void) { _exit(99); }

void systick_handler(void) __attribute__((weak, alias("fault")));

__attribute__((section(".vectors"), used)) static const Handler vectors[16] = {
    [0] = (Handler)FIRST_STACK,
    [1] = reset,
    [2 ... 14] = fault,
    [15] = systick_handler,
};
