; An i64 costs only the halves that are neither constant nor unused.
; flags(arm): -mtriple=armv7-unknown-linux-gnueabihf
; flags(thumb): -mtriple=thumbv7-unknown-linux-gnueabihf

define i64 @sum(i64 %a, i64 %b) nounwind {
entry:
  %add = add i64 %b, %a
  ret i64 %add
}

define i64 @plus_word(i64 %a, i32 %b) nounwind {
entry:
  %conv = zext i32 %b to i64
  %add = add i64 %a, %conv
  ret i64 %add
}

define i64 @join(i32 %a, i32 %b) nounwind {
entry:
  %conv = zext i32 %a to i64
  %shl = shl nuw i64 %conv, 32
  %conv1 = zext i32 %b to i64
  %or = or disjoint i64 %shl, %conv1
  ret i64 %or
}

define i32 @high_half(ptr %p) nounwind {
entry:
  %0 = load i64, ptr %p, align 8
  %shr = lshr i64 %0, 32
  %conv = trunc nuw i64 %shr to i32
  ret i32 %conv
}

define i64 @shift(i64 %a) nounwind {
entry:
  %shl = shl i64 %a, 5
  ret i64 %shl
}

define i64 @shift_by(i64 %a, i32 %n) nounwind {
entry:
  %sh_prom = zext nneg i32 %n to i64
  %shr = lshr i64 %a, %sh_prom
  ret i64 %shr
}

define i64 @mask(i64 %a) nounwind {
entry:
  %and = and i64 %a, -4294967041
  ret i64 %and
}

define i32 @less(i64 %a, i64 %b) nounwind {
entry:
  %cmp = icmp slt i64 %a, %b
  %conv = zext i1 %cmp to i32
  ret i32 %conv
}

define i32 @is_zero(i64 %a) nounwind {
entry:
  %cmp = icmp eq i64 %a, 0
  %conv = zext i1 %cmp to i32
  ret i32 %conv
}
