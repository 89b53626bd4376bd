; Comparisons are fused into the branches and choices that read them.
; flags(arm): -mtriple=armv7-unknown-linux-gnueabihf
; flags(thumb): -mtriple=thumbv7-unknown-linux-gnueabihf

define void @bit(i32 %a) nounwind {
entry:
  %and = and i32 %a, 64
  %tobool.not = icmp eq i32 %and, 0
  br i1 %tobool.not, label %if.end, label %if.then

if.then:
  tail call void @g()
  br label %if.end

if.end:
  ret void
}

declare void @g()

define void @negative_constant(i32 %a) nounwind {
entry:
  %cmp = icmp eq i32 %a, -5
  br i1 %cmp, label %if.then, label %if.end

if.then:
  tail call void @g()
  br label %if.end

if.end:
  ret void
}

define void @float_zero(double %a) nounwind {
entry:
  %cmp = fcmp ogt double %a, 0.000000e+00
  br i1 %cmp, label %if.then, label %if.end

if.then:
  tail call void @g()
  br label %if.end

if.end:
  ret void
}

define i32 @choose(i32 %a, i32 %b, i32 %c) nounwind {
entry:
  %cmp = icmp slt i32 %a, %b
  %cond = select i1 %cmp, i32 %c, i32 7
  ret i32 %cond
}

define i32 @conditional_sum(i32 %a, i32 %b, i32 %c) nounwind {
entry:
  %cmp = icmp sgt i32 %a, %b
  %add = select i1 %cmp, i32 %b, i32 0
  %cond = add nsw i32 %add, %c
  ret i32 %cond
}

define i32 @count_if(i32 %a, i32 %b, i32 %n) nounwind {
entry:
  %cmp = icmp slt i32 %a, %b
  %conv = zext i1 %cmp to i32
  %add = add nsw i32 %n, %conv
  ret i32 %add
}

define i32 @both_equal(i32 %a, i32 %b, i32 %c, i32 %d) nounwind {
entry:
  %cmp = icmp eq i32 %a, 1
  %cmp1 = icmp eq i32 %b, 2
  %and3 = and i1 %cmp, %cmp1
  %cond = select i1 %and3, i32 %c, i32 %d
  ret i32 %cond
}

define i32 @magnitude(i32 %a) nounwind {
entry:
  %cond = tail call i32 @llvm.abs.i32(i32 %a, i1 true)
  ret i32 %cond
}

define i32 @checked(i32 %a, i32 %b) nounwind {
entry:
  %0 = tail call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %a, i32 %b)
  %1 = extractvalue { i32, i1 } %0, 1
  br i1 %1, label %if.then, label %if.end

if.then:
  tail call void @llvm.trap()
  unreachable

if.end:
  %2 = extractvalue { i32, i1 } %0, 0
  ret i32 %2
}

declare { i32, i1 } @llvm.sadd.with.overflow.i32(i32, i32)

declare void @llvm.trap()

define void @one_of(i32 %c) nounwind {
entry:
  switch i32 %c, label %sw.epilog [
    i32 9, label %sw.bb
    i32 10, label %sw.bb
    i32 13, label %sw.bb
    i32 32, label %sw.bb
  ]

sw.bb:
  tail call void @g()
  br label %sw.epilog

sw.epilog:
  ret void
}

declare i32 @llvm.abs.i32(i32, i1)
