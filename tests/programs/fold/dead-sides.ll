; The side that llvm.is.constant or llvm.objectsize rules out must vanish: nothing defines @absent.

declare void @absent()
declare i1 @llvm.is.constant.i32(i32)
declare i32 @llvm.objectsize.i32.p0(ptr, i1, i1, i1)

define i32 @through_phis_and_selects(i32 %x, ptr %p) {
entry:
  %known = call i1 @llvm.is.constant.i32(i32 %x)
  br i1 %known, label %test, label %join
test:
  %small = icmp ult i32 %x, 8
  br label %join
join:
  %both = phi i1 [ false, %entry ], [ %small, %test ]
  %size = call i32 @llvm.objectsize.i32.p0(ptr %p, i1 false, i1 true, i1 false)
  %chosen = select i1 %both, i32 %x, i32 %size
  switch i32 %chosen, label %dead [ i32 -1, label %live ]
dead:
  call void @absent()
  br label %dead
live:
  ret i32 %x
}

define i32 @through_wide_integers(i32 %x) {
entry:
  %known = call i1 @llvm.is.constant.i32(i32 %x)
  %unknown = xor i1 %known, true
  %ones = sext i1 %unknown to i100
  %high = lshr i100 %ones, 30
  %huge = zext i100 %high to i300
  %sum = add i300 %huge, 1
  %odd = icmp ne i300 %sum, 1180591620717411303424
  br i1 %odd, label %dead, label %live
dead:
  call void @absent()
  br label %live
live:
  ret i32 %x
}

define i32 @through_a_loop_that_never_turns(i32 %x) {
entry:
  %known = call i1 @llvm.is.constant.i32(i32 %x)
  br label %loop
loop:
  %turned = phi i1 [ false, %entry ], [ true, %loop ]
  br i1 %known, label %loop, label %after
after:
  br i1 %turned, label %dead, label %live
dead:
  call void @absent()
  br label %live
live:
  ret i32 %x
}

define i32 @main(i32 %count, ptr %words) {
  %a = call i32 @through_phis_and_selects(i32 %count, ptr %words)
  %b = call i32 @through_wide_integers(i32 %a)
  %c = call i32 @through_a_loop_that_never_turns(i32 %b)
  %status = sub i32 %c, %count
  ret i32 %status
}
