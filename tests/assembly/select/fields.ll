; Bit fields and extensions, and no extension of what is extended already.
; flags(arm): -mtriple=armv7-unknown-linux-gnueabihf
; flags(thumb): -mtriple=thumbv7-unknown-linux-gnueabihf

define i32 @extract(i32 %a) nounwind {
entry:
  %shr = lshr i32 %a, 5
  %and = and i32 %shr, 2047
  ret i32 %and
}

define i32 @extract_signed(i32 %a) nounwind {
entry:
  %shl = shl i32 %a, 7
  %shr = ashr i32 %shl, 20
  ret i32 %shr
}

define i32 @insert(i32 %a, i32 %b) nounwind {
entry:
  %and = and i32 %a, -4081
  %and1 = shl i32 %b, 4
  %shl = and i32 %and1, 4080
  %or = or disjoint i32 %shl, %and
  ret i32 %or
}

define i32 @clear(i32 %a) nounwind {
entry:
  %and = and i32 %a, -524161
  ret i32 %and
}

define i32 @extend_and_add(i32 %a, i32 %b) nounwind {
entry:
  %sext = shl i32 %b, 16
  %conv1 = ashr exact i32 %sext, 16
  %add = add nsw i32 %conv1, %a
  ret i32 %add
}

define i32 @third_byte(i32 %a, i32 %b) nounwind {
entry:
  %shr = lshr i32 %b, 16
  %and = and i32 %shr, 255
  %add = add i32 %and, %a
  ret i32 %add
}

define i32 @signed_load(ptr %p) nounwind {
entry:
  %0 = load i8, ptr %p, align 1
  %conv = sext i8 %0 to i32
  ret i32 %conv
}

define zeroext i8 @already_extended(i8 zeroext %a, i8 zeroext %b) nounwind {
entry:
  %xor3 = xor i8 %b, %a
  ret i8 %xor3
}

define i32 @swap(i32 %a) nounwind {
entry:
  %0 = tail call i32 @llvm.bswap.i32(i32 %a)
  ret i32 %0
}

declare i32 @llvm.bswap.i32(i32)

define zeroext i16 @swap_half(i16 zeroext %a) nounwind {
entry:
  %0 = tail call i16 @llvm.bswap.i16(i16 %a)
  ret i16 %0
}

declare i16 @llvm.bswap.i16(i16)

define i32 @big_endian_word(ptr %p) nounwind {
entry:
  %0 = load i8, ptr %p, align 1
  %conv = zext i8 %0 to i32
  %shl = shl nuw i32 %conv, 24
  %arrayidx1 = getelementptr inbounds nuw i8, ptr %p, i32 1
  %1 = load i8, ptr %arrayidx1, align 1
  %conv2 = zext i8 %1 to i32
  %shl3 = shl nuw nsw i32 %conv2, 16
  %or = or disjoint i32 %shl3, %shl
  %arrayidx4 = getelementptr inbounds nuw i8, ptr %p, i32 2
  %2 = load i8, ptr %arrayidx4, align 1
  %conv5 = zext i8 %2 to i32
  %shl6 = shl nuw nsw i32 %conv5, 8
  %or7 = or disjoint i32 %or, %shl6
  %arrayidx8 = getelementptr inbounds nuw i8, ptr %p, i32 3
  %3 = load i8, ptr %arrayidx8, align 1
  %conv9 = zext i8 %3 to i32
  %or10 = or disjoint i32 %or7, %conv9
  ret i32 %or10
}

define i32 @little_endian_word(ptr %p) nounwind {
entry:
  %0 = load i32, ptr %p, align 1
  ret i32 %0
}

define i32 @clamp(i32 %a) nounwind {
entry:
  %0 = tail call i32 @llvm.smax.i32(i32 %a, i32 0)
  %1 = tail call i32 @llvm.umin.i32(i32 %0, i32 255)
  ret i32 %1
}

declare i32 @llvm.smax.i32(i32, i32)

declare i32 @llvm.umin.i32(i32, i32)
