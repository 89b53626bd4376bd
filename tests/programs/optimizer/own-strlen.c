// The C library's promises do not hold of a function that the module defines under such a name.
// modes: raw:opt
int calls;
char text[4] = "ab";

__attribute__((noinline)) __SIZE_TYPE__ strlen(const char *start) {
  const volatile char *end = start;
  calls++;
  while (*end) end++;
  return end - start;
}

int main(void) {
  calls = 0;
  return strlen(text) != 2 || calls != 1;
}
