// An image codec, lossy and lossless, with hand-written NEON where the target has it.
#include "sample.h"
#include "src/webp/decode.h"
#include "src/webp/encode.h"

enum { WIDTH = 256, HEIGHT = 192, STRIDE = 4 * WIDTH };

static uint8_t picture[HEIGHT][WIDTH][4];

static int round_trip(uint8_t *packed, size_t size) {
  int width, height;
  uint8_t *back = NULL;
  for (int round = 0; round < 8; round++) {
    WebPFree(back);
    back = WebPDecodeRGBA(packed, size, &width, &height);
    if (!back) return 1;
  }
  printf("%zu %x %x\n", size, checksum(packed, size), checksum(back, STRIDE * height));
  return 0;
}

int main(void) {
  uint32_t state = 3;
  for (int y = 0; y < HEIGHT; y++)
    for (int x = 0; x < WIDTH; x++) {
      int ring = ((x - 90) * (x - 90) + (y - 70) * (y - 70)) / 97;
      picture[y][x][0] = ring % 200 + next_random(&state) % 8;
      picture[y][x][1] = (x / 24 + y / 16) % 2 ? x : y;
      picture[y][x][2] = x * y / 256;
      picture[y][x][3] = 255;
    }
  uint8_t *packed;
  size_t size = WebPEncodeRGBA(&picture[0][0][0], WIDTH, HEIGHT, STRIDE, 80, &packed);
  if (round_trip(packed, size)) return 1;
  size = WebPEncodeLosslessRGBA(&picture[0][0][0], WIDTH, HEIGHT / 3, STRIDE, &packed);
  return round_trip(packed, size);
}
