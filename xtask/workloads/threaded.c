// A threaded interpreter that keeps much of its state in locals, as those of real languages do.
#include <stdio.h>

enum { PUSH, LOAD, STORE, ADD, MUL, XOR, SHIFT, LESS, JUMP_IF, MIX, SWAP, CALL, RETURN, PRINT, HALT };

__attribute__((noinline)) static unsigned run(const int *code, unsigned *globals, unsigned fuel) {
  static const void *const handlers[] = {&&push, &&load, &&store, &&add, &&mul, &&xor, &&shift, &&less,
                                         &&jump_if, &&mix, &&swap, &&call, &&return_, &&print, &&halt};
  unsigned stack[64], *sp = stack, top = 0, hash = 1, steps = 0, other = 7;
  const int *returns[16], **rp = returns, *pc = code;
#define NEXT goto *handlers[*pc++]
  NEXT;
push: *sp++ = top; top = *pc++; NEXT;
load: *sp++ = top; top = globals[*pc++]; NEXT;
store: globals[*pc++] = top; top = *--sp; NEXT;
add: top += *--sp; NEXT;
mul: top *= *--sp; NEXT;
xor: top ^= *--sp; NEXT;
shift: top >>= *pc++; NEXT;
less: top = *--sp < top; NEXT;
jump_if: {
  unsigned taken = top;
  top = *--sp;
  steps++;
  if (!--fuel) goto halt;
  pc = taken ? code + *pc : pc + 1;
  NEXT;
}
mix: hash = hash * 33 + top; NEXT;
swap: {
  unsigned held = other;
  other = top;
  top = held;
  NEXT;
}
call: *rp++ = pc + 1; pc = code + *pc; NEXT;
return_: pc = *--rp; NEXT;
print: printf("%u %u\n", top, hash); NEXT;
halt: return hash + steps + other;
}

int main(void) {
  static const int code[] = {
      /* 0 */ LOAD, 1, PUSH, 1103515245, MUL, LOAD, 0, ADD, CALL, 30, STORE, 1,
      /* 12 */ LOAD, 0, PUSH, 1, ADD, STORE, 0, LOAD, 0, PUSH, 200000, LESS, JUMP_IF, 0,
      /* 26 */ LOAD, 1, PRINT, HALT,
      /* 30 */ MIX, SWAP, LOAD, 1, SHIFT, 7, XOR, SWAP, MIX, RETURN};
  static unsigned globals[2] = {0, 42};
  static volatile unsigned fuel = 1 << 30;
  const int *volatile program = code;
  printf("%u\n", run(program, globals, fuel));
  return 0;
}
