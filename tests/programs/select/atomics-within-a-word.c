// On bare metal, a core with exclusive accesses to words alone updates a byte or halfword within its word.
// targets: v6
// flags: -mtriple=armv6-none-eabi -mattr=-v6k
#include "check.h"

union { unsigned char bytes[4]; unsigned short halves[2]; unsigned word; } cell = {{1, 2, 3, 4}};

int main(void) {
  CHECK(__sync_fetch_and_add(&cell.bytes[1], 0xff) == 2 && cell.word == 0x04030101);
  CHECK(__sync_lock_test_and_set(&cell.halves[1], 0xabcd) == 0x0403 && cell.word == 0xabcd0101);
  CHECK(__sync_val_compare_and_swap(&cell.bytes[3], 7, 9) == 0xab && cell.word == 0xabcd0101);
  CHECK(__sync_bool_compare_and_swap(&cell.bytes[2], 0xcd, 9) && cell.word == 0xab090101);
}
