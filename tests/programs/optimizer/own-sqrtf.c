// A `sqrtf` that is written with the `double` root does not become a call of itself.
// modes: raw:opt
// clang-flags: -fno-math-errno
__attribute__((noinline)) float sqrtf(float x) { return __builtin_sqrt(x); }

float (*volatile root)(float) = sqrtf;

int main(void) { return root(9) != 3; }
