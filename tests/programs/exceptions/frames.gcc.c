int through_gcc(int (*callee)(int), int value) {
  volatile double half = value * 0.5;
  double kept = half;
  return callee(value) * kept;
}
