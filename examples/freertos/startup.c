// The vector table, the reset handler, and a console by semihosting.
#include <string.h>

#include "board.h"

extern char data_image[], data_start[], data_end[], bss_start[], bss_end[], stack_top[];

int main(void);

static void semihost(unsigned operation, uintptr_t argument) {
  register unsigned r0 __asm__("r0") = operation;
  register uintptr_t r1 __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

enum { SYS_WRITE0 = 4, SYS_EXIT = 0x18, APPLICATION_EXIT = 0x20026, RUN_TIME_ERROR = 0x20023 };

void print(const char *text) { semihost(SYS_WRITE0, (uintptr_t)text); }

void leave(int is_success) {
  for (;;) semihost(SYS_EXIT, is_success ? APPLICATION_EXIT : RUN_TIME_ERROR);
}

void fail(const char *reason) {
  print("failed: ");
  print(reason);
  print("\n");
  leave(0);
}

void reset(void) {
#ifdef __ARM_FP
  SCB->CPACR |= 0xf << 20;
  __DSB();
  __ISB();
#endif
  memcpy(data_start, data_image, data_end - data_start);
  memset(bss_start, 0, bss_end - bss_start);
  leave(main() == 0);
}

static void fault(void) { fail("a fault"); }

#define OPTIONAL __attribute__((weak, alias("fault")))
OPTIONAL void SVC_Handler(void), PendSV_Handler(void), SysTick_Handler(void), Doorbell_Handler(void);

typedef void (*Handler)(void);

__attribute__((section(".vectors"), used)) static const Handler vectors[] = {
    [0] = (Handler)stack_top,
    [1] = reset,
    [2 ... 10] = fault,
    [16 + SVCall_IRQn] = SVC_Handler,
    [16 + PendSV_IRQn] = PendSV_Handler,
    [16 + SysTick_IRQn] = SysTick_Handler,
    [16 + Doorbell_IRQn] = Doorbell_Handler,
};
