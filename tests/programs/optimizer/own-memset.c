// The loop of a `static` memset does not become a call of itself.
// modes: raw:opt
__attribute__((noinline)) static void *memset(void *start, int byte, unsigned count) {
  char *bytes = start;
  for (unsigned i = 0; i < count; i++) bytes[i] = byte;
  return start;
}

void *(*volatile fill)(void *, int, unsigned) = memset;
char filled[100];

int main(void) {
  fill(filled, 1, 100);
  return filled[99] != 1;
}
