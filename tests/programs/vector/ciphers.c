// The AES, SHA and carry-less intrinsics of arm_neon.h, against their definitions.
// targets: v8
// clang-flags: -mfpu=crypto-neon-fp-armv8
#include "check.h"
#include <arm_neon.h>

static volatile uint32_t seed = 0x67452301;

static uint32_t left(uint32_t word, int by) { return word << by | word >> (32 - by); }

int main(void) {
  uint32x4_t state = {seed, seed * 3, seed * 5, seed * 7}, words = state * 11;
  uint32_t a = state[0], b = state[1], c = state[2], d = state[3], e = seed * 13;
  uint32x4_t hashed = vsha1pq_u32(state, e, words);
  for (int n = 0; n < 4; n++) {
    uint32_t next = left(a, 5) + (b ^ c ^ d) + e + words[n];
    e = d, d = c, c = left(b, 30), b = a, a = next;
  }
  CHECK(hashed[0] == a && hashed[1] == b && hashed[2] == c && hashed[3] == d);
  CHECK(vsha1h_u32(seed) == left(seed, 30));

  uint32_t w = state[1];
  CHECK(vsha256su0q_u32(state, words)[0] == state[0] + (left(w, 25) ^ left(w, 14) ^ w >> 3));

  uint8x16_t block = (uint8x16_t)state, key = (uint8x16_t)words;
  CHECK(vaeseq_u8(block, block)[5] == 0x63);
  uint8x16_t back = vaesdq_u8(vaesimcq_u8(vaesmcq_u8(vaeseq_u8(block, key))), vdupq_n_u8(0));
  for (int n = 0; n < 16; n++) CHECK(back[n] == (block[n] ^ key[n]));
  CHECK(vmull_p8(vdup_n_p8(seed & 0xff | 2), vdup_n_p8(0x81))[3] == 0x183);
  return 0;
}
