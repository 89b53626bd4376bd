; A branch on two conditions becomes two branches.
; passes: branches

define i32 @both(i32 %a, i32 %b) {
  %first = icmp eq i32 %a, 1
  %second = icmp eq i32 %b, 2
  %cond = and i1 %first, %second
  br i1 %cond, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 2
}

define i32 @keeps_a_difference(i32 %a, i32 %b) {
  %first = icmp eq i32 %a, 1
  %second = icmp eq i32 %b, 2
  %cond = xor i1 %first, %second
  br i1 %cond, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 2
}
