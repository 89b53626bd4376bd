// Vectors from vld4 can be divided while many others are live.
// targets: arm v8
// modes: O2:O2
#include <arm_neon.h>

__attribute__((noinline)) void ratios(float *out, const float *in) {
  float32x4x4_t a = vld4q_f32(in), b = vld4q_f32(in + 16), c = vld4q_f32(in + 32);
  float32x4x4_t x, y;
#pragma clang loop unroll(full)
  for (int i = 0; i < 4; i++) {
    x.val[i] = a.val[i] / b.val[i] + c.val[i];
    y.val[i] = c.val[i] / a.val[i] + b.val[i];
  }
  vst4q_f32(out, x);
  vst4q_f32(out + 16, y);
}

int main(void) {
  float in[48], out[32];
  for (int i = 0; i < 48; i++) in[i] = 1 << i % 7;
  ratios(out, in);
  for (int i = 0; i < 16; i++)
    if (out[i] != in[i] / in[i + 16] + in[i + 32] || out[i + 16] != in[i + 32] / in[i] + in[i + 16])
      return 1;
  return 0;
}
