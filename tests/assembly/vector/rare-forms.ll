; flags: -mtriple=armv7-none-eabihf -mattr=+neon
; keep: .inst

define <4 x half> @halves_in_a_double(<4 x half> %a, <4 x half> %b) {
  ret <4 x half> %b
}

define <8 x bfloat> @brain_floats_in_a_quad(<8 x bfloat> %a, <8 x bfloat> %b) {
  ret <8 x bfloat> %b
}

; Whatever the other lanes held, they come out as 0 or 1.
define <4 x i16> @frozen_mask(i1 %bit) {
  %mask = insertelement <4 x i1> poison, i1 %bit, i32 0
  %frozen = freeze <4 x i1> %mask
  %bits = zext <4 x i1> %frozen to <4 x i16>
  ret <4 x i16> %bits
}

define void @coprocessor_transfers(ptr %from, ptr %to) {
  call void @llvm.arm.ldc(i32 14, i32 5, ptr %from)
  call void @llvm.arm.stc2l(i32 1, i32 15, ptr %to)
  ret void
}

declare void @llvm.arm.ldc(i32, i32, ptr)
declare void @llvm.arm.stc2l(i32, i32, ptr)
