// Every integer read-modify-write at every width gives the old value and leaves the new one.
#include "check.h"
#include <stdint.h>

#define UPDATE(type, name, expected) do { \
    static type cell; \
    volatile type a = (type)0x80fffffff000ff81, b = (type)0x7000000110000f7f; \
    __atomic_store_n(&cell, a, __ATOMIC_RELEASE); \
    CHECK(name(&cell, b, __ATOMIC_SEQ_CST) == a); \
    CHECK(__atomic_load_n(&cell, __ATOMIC_ACQUIRE) == (type)(expected)); \
    CHECK(name(&cell, a, __ATOMIC_RELAXED) == (type)(expected)); \
  } while (0)

#define AT_WIDTH(bits) \
  UPDATE(uint##bits##_t, __atomic_exchange_n, b); \
  UPDATE(uint##bits##_t, __atomic_fetch_add, a + b); \
  UPDATE(uint##bits##_t, __atomic_fetch_sub, a - b); \
  UPDATE(uint##bits##_t, __atomic_fetch_and, a & b); \
  UPDATE(uint##bits##_t, __atomic_fetch_nand, ~(a & b)); \
  UPDATE(uint##bits##_t, __atomic_fetch_or, a | b); \
  UPDATE(uint##bits##_t, __atomic_fetch_xor, a ^ b); \
  UPDATE(uint##bits##_t, __atomic_fetch_min, a < b ? a : b); \
  UPDATE(uint##bits##_t, __atomic_fetch_max, a > b ? a : b); \
  UPDATE(int##bits##_t, __atomic_fetch_min, a < b ? a : b); \
  UPDATE(int##bits##_t, __atomic_fetch_max, a > b ? a : b)

int main(void) {
  AT_WIDTH(8);
  AT_WIDTH(16);
  AT_WIDTH(32);
  AT_WIDTH(64);
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  return 0;
}
