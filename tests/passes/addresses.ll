; The products within addresses are shared.
; passes: addresses

define i32 @two_arrays(ptr %p, ptr %q, i32 %i) {
  %from = getelementptr [3 x i32], ptr %p, i32 %i
  %to = getelementptr [3 x i32], ptr %q, i32 %i
  %r = load i32, ptr %from
  store i32 %r, ptr %to
  ret i32 %r
}

define i32 @keeps_different_products(ptr %p, ptr %q, i32 %i) {
  %from = getelementptr [3 x i32], ptr %p, i32 %i
  %to = getelementptr [5 x i32], ptr %q, i32 %i
  %r = load i32, ptr %from
  store i32 %r, ptr %to
  ret i32 %r
}
