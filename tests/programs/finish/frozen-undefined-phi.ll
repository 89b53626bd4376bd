; A frozen value is the same in its register and in its spill slot, even on an undefined path.
@seen = global i32 0

define i32 @frozen(i32 %noise, i1 %defined) noinline {
entry:
  br i1 %defined, label %load, label %join
load:
  %loaded = load volatile i32, ptr @seen
  br label %join
join:
  %maybe = phi i32 [undef, %entry], [%loaded, %load]
  %fixed = freeze i32 %maybe
  store volatile i32 %fixed, ptr @seen
  call void asm sideeffect "", "~{r0},~{r1},~{r2},~{r3},~{r4},~{r5},~{r6},~{r7},~{r8},~{r9},~{r10},~{r11},~{r12},~{lr}"()
  ret i32 %fixed
}

define i32 @main() {
  %returned = call i32 @frozen(i32 305419896, i1 false)
  %stored = load volatile i32, ptr @seen
  %differ = icmp ne i32 %returned, %stored
  %status = zext i1 %differ to i32
  ret i32 %status
}
