; A value moves to the only branch that uses it.
; passes: sink

define i32 @one_user(i1 %c, ptr %p, ptr %q) {
  %x = load i32, ptr %p
  br i1 %c, label %uses, label %other
uses:
  ret i32 %x
other:
  ret i32 0
}

define i32 @keeps_a_load_above_a_store(i1 %c, ptr %p, ptr %q) {
  %x = load i32, ptr %p
  store i32 0, ptr %q
  br i1 %c, label %uses, label %other
uses:
  ret i32 %x
other:
  ret i32 0
}
