// Every atomic update of up to 32 bits, as exclusive loops.
#include "../programs/check.h"

#define UPDATE(type, operation, before, operand, after)                           \
  {                                                                               \
    static type cell;                                                             \
    static volatile type argument = (type)(operand);                              \
    __atomic_store_n(&cell, (type)(before), __ATOMIC_RELEASE);                    \
    CHECK(operation(&cell, argument, __ATOMIC_SEQ_CST) == (type)(before));        \
    CHECK(__atomic_load_n(&cell, __ATOMIC_ACQUIRE) == (type)(after));             \
  }

#define ALL(base)                                                                 \
  UPDATE(base, __atomic_exchange_n, 5, -7, -7)                                    \
  UPDATE(base, __atomic_fetch_add, 5, -7, -2)                                     \
  UPDATE(base, __atomic_fetch_sub, 5, 7, -2)                                      \
  UPDATE(base, __atomic_fetch_and, 12, 10, 8)                                     \
  UPDATE(base, __atomic_fetch_or, 12, 10, 14)                                     \
  UPDATE(base, __atomic_fetch_xor, 12, 10, 6)                                     \
  UPDATE(base, __atomic_fetch_nand, 12, 10, ~8)                                   \
  UPDATE(signed base, __atomic_fetch_max, -3, 4, 4)                               \
  UPDATE(signed base, __atomic_fetch_min, -3, 4, -3)                              \
  UPDATE(unsigned base, __atomic_fetch_max, -3, 4, -3)                            \
  UPDATE(unsigned base, __atomic_fetch_min, -3, 4, 4)                             \
  {                                                                               \
    static signed base cell = -1;                                                 \
    signed base expected = 2;                                                     \
    CHECK(!__atomic_compare_exchange_n(&cell, &expected, 9, 0, __ATOMIC_SEQ_CST,  \
                                       __ATOMIC_SEQ_CST) && expected == -1);      \
    CHECK(__atomic_compare_exchange_n(&cell, &expected, 9, 0, __ATOMIC_SEQ_CST,   \
                                      __ATOMIC_SEQ_CST) && cell == 9);            \
  }

int main(void) {
  ALL(char)
  ALL(short)
  ALL(int)
}
