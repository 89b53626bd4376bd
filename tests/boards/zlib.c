// A real library with no operating system under it.
#include "zlib.h"

enum { SIZE = 30000 };

static Bytef text[SIZE], packed[SIZE], back[SIZE];

static voidpf allocate(voidpf unused, uInt count, uInt size) {
  static long long arena[40000];
  static unsigned used;
  voidpf block = arena + used;
  used += (count * size + 7) / 8;
  return used <= sizeof arena / 8 ? block : Z_NULL;
}

static void release(voidpf unused, voidpf block) {}

int main(void) {
  for (unsigned at = 0, state = 1; at < SIZE; at++) {
    state = state * 1664525 + 1013904223;
    text[at] = at > 100 && state >> 29 ? text[at - 37 - at / 4000] : 'a' + (state >> 16) % 26;
  }
  z_stream stream = {.next_in = text, .avail_in = SIZE, .next_out = packed, .avail_out = SIZE,
                     .zalloc = allocate, .zfree = release};
  if (deflateInit2(&stream, 9, Z_DEFLATED, 13, 6, Z_DEFAULT_STRATEGY) != Z_OK) return 1;
  if (deflate(&stream, Z_FINISH) != Z_STREAM_END) return 2;
  uInt size = stream.total_out;
  // As zlib gives on x86-64.
  if (size != 6823 || adler32(1, packed, size) != 0x74ebcd0b) return 3;

  stream = (z_stream){.next_in = packed, .avail_in = size, .next_out = back, .avail_out = SIZE,
                      .zalloc = allocate, .zfree = release};
  if (inflateInit(&stream) != Z_OK || inflate(&stream, Z_FINISH) != Z_STREAM_END) return 4;
  return __builtin_memcmp(text, back, SIZE) ? 5 : 0;
}
