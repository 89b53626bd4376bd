// Structure accesses and lookups of arm_neon.h, against plain loops.
// targets: arm v8
#include "check.h"
#include <arm_neon.h>
#include <string.h>

static uint8_t bytes[128], copy[128];

NOINLINE static void swap_red_and_blue(uint8_t *to, const uint8_t *from, int pixels) {
  for (int n = 0; n < pixels; n += 16, from += 48, to += 48) {
    uint8x16x3_t rgb = vld3q_u8(from);
    uint8x16x3_t bgr = {{rgb.val[2], rgb.val[1], rgb.val[0]}};
    vst3q_u8(to, bgr);
  }
}

NOINLINE static uint8x8_t look_up(const uint8_t *table, uint8x8_t old, uint8x8_t indices) {
  return vtbx3_u8(old, vld1_u8_x3(table), indices);
}

NOINLINE static uint16x8x4_t with_lane(const uint16_t *from) {
  return vld4q_lane_u16(from + 4, vld4q_dup_u16(from), 6);
}

int main(void) {
  for (int n = 0; n < 128; n++) bytes[n] = 3 * n;
  swap_red_and_blue(copy, bytes, 32);
  for (int n = 0; n < 128; n++) CHECK(copy[n] == (n < 96 ? bytes[n + 2 - n % 3 * 2] : 0));

  vst1_u8(copy, look_up(bytes, vdup_n_u8(1), (uint8x8_t){0, 7, 8, 23, 24, 255, 16, 2}));
  CHECK(memcmp(copy, (uint8_t[]){0, 21, 24, 69, 1, 1, 48, 6}, 8) == 0);

  uint16_t halves[8] = {1, 2, 3, 4, 5, 6, 7, 8}, all[32];
  vst1q_u16_x4(all, with_lane(halves));
  for (int n = 0; n < 32; n++) CHECK(all[n] == n / 8 + (n % 8 == 6 ? 5 : 1));
  return 0;
}
