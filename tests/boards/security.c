// An entry function leaves nothing of the secure side in a register, and extends its own arguments.
// `examples/freertos` crosses to the non-secure side and back.

enum { SECRET = 0x5ec2e700 };

volatile unsigned secret = SECRET;
volatile float secret_float = 1234.5f;

__attribute__((noinline)) static unsigned stir(unsigned a, unsigned b, unsigned c, unsigned d) {
  __asm__ volatile("mov r12, %0" : : "r"(a), "r"(b), "r"(c), "r"(d) : "r12");
  return a;
}

__attribute__((cmse_nonsecure_entry, noinline)) unsigned entry(unsigned char narrow) {
  stir(secret, secret, secret, secret);
  secret_float = secret_float * secret_float;
  return narrow;
}

// Calls `entry` with a wide argument, and stores `r0`-`r3`, `r12`, and `s0` and `s1` if there are any.
__attribute__((naked)) static void call_entry(unsigned *registers) {
  __asm__("push {r4, lr}\n movs r4, r0\n movs r0, #0xff\n lsls r0, #8\n adds r0, #7\n bl entry\n"
          "stm r4!, {r0-r3}\n mov r0, r12\n stm r4!, {r0}\n"
#ifdef __ARM_FP
          "vstmia r4, {s0-s15}\n"
#endif
          "pop {r4, pc}");
}

int main(void) {
  unsigned registers[21] = {0};
  call_entry(registers);
  union { float number; unsigned bits; } square = {secret_float}, root = {1234.5f};
  for (int at = 1; at < 21; at++)
    if (registers[at] == SECRET || registers[at] == square.bits || registers[at] == root.bits) return at;
  return registers[0] != 7 ? 30 : 0;
}
