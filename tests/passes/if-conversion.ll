; A short branch becomes a select.
; passes: if-conversion

define i32 @sum(i1 %c, i32 %a, i32 %b) {
entry:
  br i1 %c, label %side, label %join
side:
  %x = add i32 %a, %b
  br label %join
join:
  %r = phi i32 [ %x, %side ], [ %a, %entry ]
  ret i32 %r
}

define i32 @keeps_a_division_guarded(i1 %c, i32 %a, i32 %b) {
entry:
  br i1 %c, label %side, label %join
side:
  %x = udiv i32 %a, %b
  br label %join
join:
  %r = phi i32 [ %x, %side ], [ %a, %entry ]
  ret i32 %r
}
