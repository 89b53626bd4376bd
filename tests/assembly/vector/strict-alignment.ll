; flags: -mtriple=armv7-none-eabihf -mattr=+neon,+strict-align
; Lane and structure accesses fault unless their elements are aligned.

define void @four_bytes(ptr %from, ptr %to) {
  %bytes = load <4 x i8>, ptr %from, align 1
  %doubled = add <4 x i8> %bytes, %bytes
  store <4 x i8> %doubled, ptr %to, align 4
  ret void
}

define void @swap_members(ptr %from, ptr %to) {
  %pairs = load <8 x i16>, ptr %from, align 1
  %even = shufflevector <8 x i16> %pairs, <8 x i16> poison, <4 x i32> <i32 0, i32 2, i32 4, i32 6>
  %odd = shufflevector <8 x i16> %pairs, <8 x i16> poison, <4 x i32> <i32 1, i32 3, i32 5, i32 7>
  %swapped = shufflevector <4 x i16> %odd, <4 x i16> %even, <8 x i32> <i32 0, i32 4, i32 1, i32 5, i32 2, i32 6, i32 3, i32 7>
  store <8 x i16> %swapped, ptr %to, align 1
  ret void
}
