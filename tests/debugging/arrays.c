// The tests break in `use`.
__attribute__((noinline)) void use(void *array) { __asm__ volatile("" : : "r"(array) : "memory"); }

__attribute__((noinline)) void grid(int rows) {
  short cells[rows][rows + 1];
  for (int at = 0; at < rows * (rows + 1); at++)
    cells[at / (rows + 1)][at % (rows + 1)] = 10 + at;
  use(cells);
  use(0);
}

// When it is optimised, these two share their memory, which lies above `small`.
__attribute__((noinline)) void shared(void) {
  int small[2] = {1, 2};
  {
    int first[4] = {3, 4, 5, 6};
    use(first);
  }
  {
    int second[4] = {7, 8, 9, 10};
    use(second);
  }
  use(small);
}

int main(void) {
  grid(2);
  shared();
}
