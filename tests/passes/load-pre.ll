; A load of what each path has stored becomes a phi.
; passes: load-pre

define i32 @both_paths(i1 %c, ptr %p, ptr %q) {
entry:
  br i1 %c, label %left, label %right
left:
  store i32 1, ptr %p
  br label %join
right:
  store i32 2, ptr %p
  br label %join
join:
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @keeps_a_load_after_a_possible_alias(i1 %c, ptr %p, ptr %q) {
entry:
  br i1 %c, label %left, label %right
left:
  store i32 1, ptr %p
  br label %join
right:
  store i32 2, ptr %p
  br label %join
join:
  store i32 3, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}
