// Plain loops of the kinds that clang vectorises.
#include "sample.h"

#define KERNEL __attribute__((noinline))

KERNEL void blend(uint8_t *restrict out, const uint8_t *top, const uint8_t *alpha, int n) {
  for (int i = 0; i < n; i++) out[i] = (top[i] * alpha[i] + out[i] * (255 - alpha[i]) + 128) >> 8;
}

KERNEL void to_grey(uint8_t *restrict out, const uint8_t *rgb, int n) {
  for (int i = 0; i < n; i++) out[i] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8;
}

KERNEL int distance(const uint8_t *a, const uint8_t *b, int n) {
  int sum = 0;
  for (int i = 0; i < n; i++) sum += abs(a[i] - b[i]);
  return sum;
}

KERNEL void upper_case(uint8_t *restrict out, const uint8_t *in, int n) {
  for (int i = 0; i < n; i++) out[i] = in[i] >= 'a' && in[i] <= 'z' ? in[i] - 32 : in[i];
}

KERNEL void mix(int16_t *restrict out, const int16_t *in, int n) {
  for (int i = 0; i < n; i++) {
    int sum = out[i] / 2 + in[i];
    out[i] = sum > INT16_MAX ? INT16_MAX : sum < INT16_MIN ? INT16_MIN : sum;
  }
}

KERNEL void filter(int32_t *restrict out, const int16_t *in, int n) {
  for (int i = 0; i < n - 3; i++) out[i] = 3 * in[i] - 11 * in[i + 1] + 29 * in[i + 2] + 7 * in[i + 3];
}

KERNEL uint32_t dot(const int16_t *a, const int16_t *b, int n) {
  uint32_t sum = 0;
  for (int i = 0; i < n; i++) sum += a[i] * b[i];
  return sum;
}

KERNEL int32_t largest(const int32_t *in, int n) {
  int32_t most = INT32_MIN;
  for (int i = 0; i < n; i++) most = in[i] > most ? in[i] : most;
  return most;
}

KERNEL void reverse(int32_t *restrict out, const int32_t *in, int n) {
  for (int i = 0; i < n; i++) out[i] = in[n - 1 - i] ^ i;
}

int main(void) {
  enum { N = 4099 };
  static uint8_t grey[N], canvas[N];
  static int16_t sound[N], mixed[N];
  static int32_t filtered[N], reversed[N];
  uint8_t *text = sample_text(4 * N);
  uint32_t state = 1, sum = 0;
  for (int i = 0; i < N; i++) sound[i] = next_random(&state);
  for (int round = 0; round < 600; round++) {
    int n = N - round % 7;
    to_grey(grey, text + round, n);
    blend(canvas, grey, text + 2 * round, n);
    upper_case(grey, canvas, n);
    mix(mixed, sound, n);
    filter(filtered, mixed, n);
    reverse(reversed, filtered, n);
    sum = 31 * sum + distance(grey, text, n) + dot(sound, mixed, n) + largest(reversed, n);
  }
  printf("%x %x\n", sum, checksum(reversed, sizeof reversed));
}
