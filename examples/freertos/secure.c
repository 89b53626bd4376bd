// The secure side of the MPS2 AN505 board: it hands over one bank of memory, and offers one service.
#include <arm_cmse.h>

#include "board.h"

enum { OPEN_START = 0x28200000, OPEN_END = 0x28400000, GATEWAYS = 0x10080000 };

struct MemoryProtection {
  uint32_t control, reserved[3], last_index, block_size, index, non_secure_blocks;
};

#define BANK ((volatile struct MemoryProtection *)0x58009000)
#define CALLABLE_REGIONS (*(volatile uint32_t *)0x50080014)

typedef int __attribute__((cmse_nonsecure_call)) Step(int);
typedef void __attribute__((cmse_nonsecure_call)) Start(void);

static volatile int secret = 1000;

__attribute__((cmse_nonsecure_entry)) int secure_twice(int (*step)(int), int x) {
  if (!cmse_nonsecure_caller()) fail("the caller is secure");
  if (cmse_check_address_range((void *)&secret, sizeof secret, CMSE_NONSECURE)) fail("the secret is open");
  Step *outside = cmse_nsfptr_create((Step *)step);
  return secret + outside(outside(x));
}

static void attribute_region(unsigned number, uint32_t start, uint32_t end, uint32_t flags) {
  SAU->RNR = number;
  SAU->RBAR = start;
  SAU->RLAR = (end - 32) | flags | SAU_RLAR_ENABLE_Msk;
}

int main(void) {
  for (unsigned index = 0; index <= BANK->last_index; index++) {
    BANK->index = index;
    BANK->non_secure_blocks = ~0u;
  }
  CALLABLE_REGIONS = 1;
  attribute_region(0, OPEN_START, OPEN_END, 0);
  attribute_region(1, GATEWAYS, GATEWAYS + 4096, SAU_RLAR_NSC_Msk);
  TZ_SAU_Enable();
  NVIC_SetTargetState(Doorbell_IRQn);
  SCB->NSACR |= SCB_NSACR_CP10_Msk | SCB_NSACR_CP11_Msk;
  __DSB();
  __ISB();

  const uint32_t *vectors = (const uint32_t *)OPEN_START;
  SCB_NS->VTOR = OPEN_START;
  __TZ_set_MSP_NS(vectors[0]);
  print("secure side ready\n");
  ((Start *)(vectors[1] & ~1u))();
  return 1;
}
