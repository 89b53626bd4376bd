; The guard's address is found again after the calls, and the loop is aligned.
; flags: -mtriple=armv7-none-eabi -align-loops=16
declare i1 @fill(ptr)

define void @f() nounwind ssp {
entry:
  %buffer = alloca [16 x i8]
  br label %again
again:
  %more = call i1 @fill(ptr %buffer)
  br i1 %more, label %again, label %done
done:
  ret void
}
