// The scalar intrinsics of arm_acle.h give what the architecture says.
// targets: v8
// clang-flags: -march=armv8-a+crc
#include "check.h"
#include <arm_acle.h>

static volatile int32_t big = 0x7fff0001, small = 0x00028000;
static volatile uint8_t byte = 7;
static volatile uint16_t half = 300;
static volatile uint64_t pair = 0x1122334455667788;

int main(void) {
  CHECK(__qadd(big, big) == INT32_MAX && __qsub(small, big) == 0x00028000 - 0x7fff0001);
  CHECK(__ssat(big, 8) == 127 && __usat(-small, 8) == 0 && __ssat16(small, 4) == 0x0002fff8);
  CHECK(__qadd16(big, small) == 0x7fff8001 && __uqsub8(big, small) == 0x7ffd0001);
  CHECK(__smlad(big, small, 5) == 0x7fff * 2 - 0x8000 + 5 && __smulwb(big, 2) == 0xfffe);
  CHECK(__smlald(big, small, 1LL << 40) == (1LL << 40) + 0x7fff * 2 - 0x8000);
  CHECK(__usada8(big, small, 1) == 0x7f + 0xfd + 0x80 + 1 + 1 && __sxtb16(big) == (int32_t)0xffff0001);
  uint8x4_t a = big, b = small;
  __usub8(a, b);
  CHECK(__sel(a, b) == 0x7fff8001);
  CHECK(__cls(small) == 13 && __clsll(pair) == 2);
  CHECK(__crc32b(0, byte) == 0x9e6495a3 && __crc32cb(0, byte) == 0xd4ca64eb);

  while (__builtin_arm_strex((uint8_t)(__builtin_arm_ldrex(&byte) + 250), &byte)) {}
  while (__builtin_arm_stlex((uint16_t)(__builtin_arm_ldaex(&half) + 1), &half)) {}
  while (__builtin_arm_strex(__builtin_arm_ldrex(&pair) << 4, &pair)) {}
  __builtin_arm_clrex();
  __dmb(11);
  __yield();
  CHECK(byte == 1 && half == 301 && pair == 0x1223344556677880);

  CHECK((void *)__arm_mrc(15, 0, 13, 0, 3) == __builtin_thread_pointer());
  __arm_mcr(15, 0, big, 13, 0, 2);
  CHECK(__arm_mrc(15, 0, 13, 0, 2) == 0x7fff0001);
  __builtin_arm_set_fpscr(1 << 22);
  CHECK((__builtin_arm_get_fpscr() >> 22 & 3) == 1);
  __arm_wsr("cp15:0:c13:c0:2", small);
  CHECK(__arm_mrc(15, 0, 13, 0, 2) == 0x00028000 && __arm_rsr("p15:0:c13:c0:2") == 0x00028000);
  __arm_wsr("fpscr", 2 << 22);
  CHECK((__arm_rsr("FPSCR") >> 22 & 3) == 2 && (__arm_rsr("cpsr") & 15) == 0);
  return 0;
}
