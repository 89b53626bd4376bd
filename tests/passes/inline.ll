; Small callees are inlined, unless the linker or an attribute forbids it.
; passes: inline

define internal i32 @twice(i32 %a) {
  %r = shl i32 %a, 1
  ret i32 %r
}

define internal i32 @positive(i32 %a) {
  %negative = icmp slt i32 %a, 0
  br i1 %negative, label %zero, label %same
zero:
  ret i32 0
same:
  ret i32 %a
}

define weak i32 @keeps_weak() {
  ret i32 1
}

define i32 @keeps_noinline() noinline {
  ret i32 2
}

define i32 @small_callees(i32 %a) {
  %x = call i32 @twice(i32 %a)
  %r = call i32 @positive(i32 %x)
  ret i32 %r
}

define i32 @keeps_calls() {
  %x = call i32 @keeps_weak()
  %y = call i32 @keeps_noinline()
  %r = add i32 %x, %y
  ret i32 %r
}
