#pragma once

#include "board.h"

#define configASSERT(condition) \
  if (!(condition)) fail(#condition)

#define configCPU_CLOCK_HZ 16000000
#define configTICK_RATE_HZ 200
#define configTICK_TYPE_WIDTH_IN_BITS TICK_TYPE_WIDTH_32_BITS
#define configMAX_PRIORITIES 4
#define configMAX_SYSCALL_INTERRUPT_PRIORITY 0x40
#define configMINIMAL_STACK_SIZE 256
#define configTOTAL_HEAP_SIZE 10000
#define configCHECK_FOR_STACK_OVERFLOW 2

#define configUSE_PREEMPTION 1
#define configUSE_MUTEXES 1
#define configUSE_IDLE_HOOK 0
#define configUSE_TICK_HOOK 0
#define configUSE_TIMERS 1
#define configTIMER_TASK_PRIORITY 3
#define configTIMER_QUEUE_LENGTH 4
#define configTIMER_TASK_STACK_DEPTH configMINIMAL_STACK_SIZE
#define INCLUDE_vTaskDelete 1

#define configENABLE_MPU 0
#define configENABLE_FPU 1
#define configENABLE_TRUSTZONE (__ARM_ARCH == 8)
#define configMINIMAL_SECURE_STACK_SIZE 1024
#define secureconfigTOTAL_HEAP_SIZE 4096

// The port for the Cortex-M4 has names of its own for CMSIS's handlers.
#if __ARM_ARCH == 7
#define vPortSVCHandler SVC_Handler
#define xPortPendSVHandler PendSV_Handler
#define xPortSysTickHandler SysTick_Handler
#endif
