// What a vendor's device header tells CMSIS, and QEMU's console.
#pragma once

typedef enum { SVCall_IRQn = -5, PendSV_IRQn = -2, SysTick_IRQn = -1, Doorbell_IRQn = 0 } IRQn_Type;

#if __ARM_ARCH == 6
#define __NVIC_PRIO_BITS 2
#include <core_cm0.h>
#else
#define __NVIC_PRIO_BITS 3
#define __FPU_PRESENT 1
#define __DSP_PRESENT 1
#define __SAUREGION_PRESENT 1
#if __ARM_ARCH == 7
#include <core_cm4.h>
#else
#include <core_cm33.h>
#endif
#endif

void print(const char *text);
_Noreturn void leave(int is_success);
_Noreturn void fail(const char *reason);

// The secure side's service: `step(step(x))`, plus a number that only it knows.
int secure_twice(int (*step)(int), int x);
