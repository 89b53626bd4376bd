; Multiplication and division, by constants too.
; flags(arm): -mtriple=armv7-unknown-linux-gnueabihf
; flags(thumb): -mtriple=thumbv7-unknown-linux-gnueabihf

define i32 @accumulate(i32 %a, i32 %b, i32 %c) nounwind {
entry:
  %mul = mul nsw i32 %b, %a
  %add = add nsw i32 %mul, %c
  ret i32 %add
}

define i32 @subtract(i32 %a, i32 %b, i32 %c) nounwind {
entry:
  %mul = mul nsw i32 %b, %a
  %sub = sub nsw i32 %c, %mul
  ret i32 %sub
}

define i32 @halves(i32 %a, i32 %b, i32 %c) nounwind {
entry:
  %sext = shl i32 %a, 16
  %conv1 = ashr exact i32 %sext, 16
  %shr = ashr i32 %b, 16
  %mul = mul nsw i32 %conv1, %shr
  %add = add nsw i32 %mul, %c
  ret i32 %add
}

define i32 @by_seven(i32 %a) nounwind {
entry:
  %mul = mul nsw i32 %a, 7
  ret i32 %mul
}

define ptr @element(ptr %p, i32 %i) nounwind {
entry:
  %arrayidx = getelementptr inbounds [3 x i32], ptr %p, i32 %i
  ret ptr %arrayidx
}

define i64 @long_accumulate(i64 %s, i32 %a, i32 %b) nounwind {
entry:
  %conv = zext i32 %a to i64
  %conv1 = zext i32 %b to i64
  %mul = mul nuw i64 %conv1, %conv
  %add = add i64 %mul, %s
  ret i64 %add
}

define i32 @top(i32 %a, i32 %b) nounwind {
entry:
  %conv = sext i32 %a to i64
  %conv1 = sext i32 %b to i64
  %mul = mul nsw i64 %conv1, %conv
  %shr = lshr i64 %mul, 32
  %conv2 = trunc nuw i64 %shr to i32
  ret i32 %conv2
}

define i32 @tenth(i32 %a) nounwind {
entry:
  %div = udiv i32 %a, 10
  ret i32 %div
}

define i32 @seventh(i32 %a) nounwind {
entry:
  %div = sdiv i32 %a, 7
  ret i32 %div
}

define i32 @eighth(i32 %a) nounwind {
entry:
  %div = sdiv i32 %a, 8
  ret i32 %div
}

define i32 @distance(ptr %p, ptr %q) nounwind {
entry:
  %sub.ptr.lhs.cast = ptrtoint ptr %p to i32
  %sub.ptr.rhs.cast = ptrtoint ptr %q to i32
  %sub.ptr.sub = sub i32 %sub.ptr.lhs.cast, %sub.ptr.rhs.cast
  %sub.ptr.div = sdiv exact i32 %sub.ptr.sub, 12
  ret i32 %sub.ptr.div
}

define i32 @both(i32 %a, i32 %b, ptr %r) nounwind {
entry:
  %div = sdiv i32 %a, %b
  %0 = mul i32 %div, %b
  %rem.decomposed = sub i32 %a, %0
  store i32 %rem.decomposed, ptr %r, align 4
  ret i32 %div
}
