// Narrow accesses are merged only where nothing between them could tell.
// clang-flags: -fno-slp-vectorize
#include "check.h"
#include <stdint.h>
#include <string.h>

NOINLINE uint32_t big(const uint8_t *p) { return (uint32_t)p[0] << 24 | p[1] << 16 | p[2] << 8 | p[3]; }
NOINLINE uint32_t big_half(const uint8_t *p) { return p[0] << 8 | p[1]; }
NOINLINE uint32_t with_gap(const uint8_t *p) { return (uint32_t)p[0] << 24 | p[1] << 16 | p[3] << 8 | p[4]; }
NOINLINE uint32_t around_store(uint8_t *p, uint8_t *q) {
  uint32_t high = p[0];
  *q = 0x55;
  return high << 8 | p[1];
}

NOINLINE void put_big(uint8_t *p, uint32_t x) { p[0] = x >> 24, p[1] = x >> 16, p[2] = x >> 8, p[3] = x; }
NOINLINE void put_little(uint8_t *p, uint32_t x) { p[3] = x >> 24, p[0] = x, p[2] = x >> 16, p[1] = x >> 8; }
NOINLINE void put_constants(uint8_t *p) { p[4] = 5, p[1] = 2, p[0] = 1, p[2] = 3, p[3] = 4; }
NOINLINE void around_alias(uint8_t *p, uint8_t *q) { p[0] = 1, *q = 9, p[1] = 2; }
NOINLINE int around_load(uint8_t *p, uint8_t *q) {
  p[0] = 7;
  int seen = *q;
  p[1] = 8;
  return seen;
}

int main(void) {
  uint8_t bytes[8] = {0, 0x81, 0x82, 0x83, 0x84, 0x85}, *p = bytes + 1;
  CHECK(big(p) == 0x81828384 && big_half(p) == 0x8182 && with_gap(p) == 0x81828485);
  CHECK(around_store(p, p) == 0x8182);
  put_big(p, 0x61626364);
  CHECK(memcmp(bytes, "\0abcd\x85", 6) == 0);
  put_little(p, 0x61626364);
  CHECK(memcmp(bytes, "\0dcba\x85", 6) == 0);
  put_constants(p);
  CHECK(memcmp(bytes, "\0\1\2\3\4\5\0", 7) == 0);
  around_alias(p, p);
  CHECK(p[0] == 9 && p[1] == 2 && around_load(p, p) == 7);
  return 0;
}
