// Two tasks compute while the tick switches between them. A timer rings an interrupt, which sends
// numbers to a third task.
#include <FreeRTOS.h>
#include <event_groups.h>
#include <queue.h>
#include <semphr.h>
#include <task.h>
#include <timers.h>

#define CHECK configASSERT

enum { SWITCHES = 10, RINGS = 10 };

static QueueHandle_t numbers;
static SemaphoreHandle_t lock;
static EventGroupHandle_t finished;
static volatile unsigned switches, last_worker, terms = 2000;

// The sums stay in registers, which a switch must keep.
static void sum(unsigned scale) {
  uint64_t squares = 0;
  float quarters = 0;
  for (unsigned i = 1, count = terms; i <= count; i++) {
    squares += (uint64_t)(i * i) * scale;
    quarters += 0.25f * scale;
  }
  CHECK(squares / scale == 2668667000 && quarters == 500.0f * scale);
}

#if configENABLE_TRUSTZONE
static int after_a_sum(int x) {
  sum(7);
  return 3 * x;
}
#endif

static void worker(void *argument) {
  unsigned number = (uintptr_t)argument;
#if configENABLE_TRUSTZONE
  portALLOCATE_SECURE_CONTEXT(configMINIMAL_SECURE_STACK_SIZE);
#endif
  while (switches < SWITCHES) {
    sum(number + 2);
#if configENABLE_TRUSTZONE
    CHECK(secure_twice(after_a_sum, number) == 1000 + 9 * number);
#endif
    xSemaphoreTake(lock, portMAX_DELAY);
    switches += last_worker != number;
    last_worker = number;
    xSemaphoreGive(lock);
  }
  xEventGroupSetBits(finished, number);
  vTaskDelete(NULL);
}

static void ring(TimerHandle_t timer) { NVIC_SetPendingIRQ(Doorbell_IRQn); }

void Doorbell_Handler(void) {
  static unsigned rings;
  CHECK(__get_IPSR() == 16 + Doorbell_IRQn);
  BaseType_t has_woken = pdFALSE;
  rings++;
  xQueueSendFromISR(numbers, &rings, &has_woken);
  portYIELD_FROM_ISR(has_woken);
}

static void listener(void *argument) {
  unsigned total = 0;
  for (unsigned i = 0, number; i < RINGS; i++) {
    CHECK(xQueueReceive(numbers, &number, portMAX_DELAY));
    total += number;
  }
  CHECK(total == RINGS * (RINGS + 1) / 2);
  xEventGroupWaitBits(finished, 1 | 2, pdFALSE, pdTRUE, portMAX_DELAY);
  print("tasks switched, interrupts taken\n");
  leave(1);
}

static void try_intrinsics(void) {
  volatile uint32_t word = 0x00120304;
  CHECK(__REV(word) == 0x04031200 && __REV16(word) == 0x12000403 && __ROR(word, 8) == 0x04001203);
  CHECK(__CLZ(word) == 11 && __RBIT(word) == 0x20c04800 && __SSAT(word, 8) == 127);
  __disable_irq();
  CHECK(__get_PRIMASK() == 1);
  __enable_irq();
#if __ARM_ARCH >= 7
  CHECK(__SMLAD(word, 0x00020003, 1) == 2353 && __UQADD8(word, 0xf0f0f0f0) == 0xf0fff3f4);
  while (__STREXW(__LDREXW(&word) + 1, &word)) continue;
  CHECK(word == 0x00120305);
#endif
}

void vApplicationStackOverflowHook(TaskHandle_t task, char *name) { fail("a stack has overflowed"); }

int main(void) {
  try_intrinsics();
  numbers = xQueueCreate(RINGS, sizeof(unsigned));
  lock = xSemaphoreCreateMutex();
  finished = xEventGroupCreate();
  CHECK(xTaskCreate(worker, "one", configMINIMAL_STACK_SIZE, (void *)1, 1, NULL) == pdPASS);
  CHECK(xTaskCreate(worker, "two", configMINIMAL_STACK_SIZE, (void *)2, 1, NULL) == pdPASS);
  CHECK(xTaskCreate(listener, "listener", configMINIMAL_STACK_SIZE, NULL, 2, NULL) == pdPASS);
  CHECK(xTimerStart(xTimerCreate("bell", 3, pdTRUE, NULL, ring), 0));
  NVIC_SetPriority(Doorbell_IRQn, 3);
  NVIC_EnableIRQ(Doorbell_IRQn);
  vTaskStartScheduler();
  return 1;
}
