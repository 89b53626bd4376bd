; Equal expressions, known conditions and known contents of memory are used.
; passes: gvn dce

@table = constant [2 x i32] [i32 5, i32 7]

define i32 @common(i32 %a, i32 %b) {
  %x = mul i32 %a, %b
  %y = mul i32 %b, %a
  %r = sub i32 %x, %y
  ret i32 %r
}

define i32 @stored(ptr noalias %p, ptr %q) {
  store i32 3, ptr %p
  store i32 4, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @constant_table() {
  %r = load i32, ptr getelementptr (i32, ptr @table, i32 1)
  ret i32 %r
}

define i1 @implied(i32 %a) {
  %small = icmp ult i32 %a, 4
  br i1 %small, label %yes, label %no
yes:
  %r = icmp ult i32 %a, 9
  ret i1 %r
no:
  ret i1 false
}

define i32 @keeps_a_load_after_a_possible_alias(ptr %p, ptr %q) {
  store i32 3, ptr %p
  store i32 4, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}

define i1 @keeps_a_sum_that_may_wrap(i32 %a) {
  %next = add i32 %a, 1
  %r = icmp sgt i32 %next, %a
  ret i1 %r
}
