#include "bzlib.h"
#include "sample.h"

void bz_internal_error(int code) { exit(3); }

int main(void) {
  enum { SIZE = 250000 };
  char *text = (char *)sample_text(SIZE), *packed = malloc(2 * SIZE), *back = malloc(SIZE);
  unsigned packed_size = 2 * SIZE, back_size = SIZE;
  if (BZ2_bzBuffToBuffCompress(packed, &packed_size, text, SIZE, 3, 0, 0) != BZ_OK) return 1;
  if (BZ2_bzBuffToBuffDecompress(back, &back_size, packed, packed_size, 0, 0) != BZ_OK) return 2;
  printf("%u %x\n", packed_size, checksum(packed, packed_size));
  return back_size != SIZE || memcmp(text, back, SIZE);
}
