; Shifts, complements and awkward constants become part of the instruction that uses them.
; flags(arm): -mtriple=armv7-unknown-linux-gnueabihf
; flags(thumb): -mtriple=thumbv7-unknown-linux-gnueabihf

define i32 @shifted(i32 %a, i32 %b) nounwind {
entry:
  %shl = shl i32 %b, 3
  %add = add nsw i32 %shl, %a
  ret i32 %add
}

define i32 @reversed(i32 %a, i32 %b) nounwind {
entry:
  %shr = ashr i32 %a, 2
  %sub = sub nsw i32 %shr, %b
  ret i32 %sub
}

define i32 @by_register(i32 %a, i32 %b, i32 %n) nounwind {
entry:
  %shl = shl i32 %b, %n
  %xor = xor i32 %shl, %a
  ret i32 %xor
}

define i32 @complemented(i32 %a, i32 %b) nounwind {
entry:
  %shl = shl i32 %b, 4
  %not = xor i32 %shl, -1
  %and = and i32 %a, %not
  ret i32 %and
}

define i32 @negated_immediate(i32 %a) nounwind {
entry:
  %sub = add nsw i32 %a, -1200
  ret i32 %sub
}

define i32 @inverted_immediate(i32 %a) nounwind {
entry:
  %and = and i32 %a, -65281
  ret i32 %and
}

define i32 @two_immediates(i32 %a) nounwind {
entry:
  %add = add nsw i32 %a, 65540
  ret i32 %add
}

define i32 @rotated(i32 %a, i32 %b) nounwind {
entry:
  %or = tail call i32 @llvm.fshl.i32(i32 %b, i32 %b, i32 25)
  %add = add i32 %or, %a
  ret i32 %add
}

declare i32 @llvm.fshl.i32(i32, i32, i32)
