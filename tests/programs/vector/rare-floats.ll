; Halves, minimum and maximum, wide conversions and atomics that need a loop, on known answers.

target datalayout = "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"

@half = global half 0xH3C00
@double = global double 0x3FF0020000000001 ; just above the tie between two halves
@brain = global float 0x3FF0300000000000 ; a tie between two bfloats
@past_tie = global i64 u0x4040000000000001 ; a double would round this to the tie
@factor = global bfloat 0xR3F88 ; its square is a tie
@zero = global float -0.0
@wide = global i200 -1
@sum = global float 1.5
@ticket = global i8 2

declare float @llvm.minimum.f32(float, float)
declare float @llvm.maximum.f32(float, float)
declare float @llvm.minnum.f32(float, float)
declare bfloat @llvm.fma.bf16(bfloat, bfloat, bfloat)
declare void @abort()

define void @same(i32 %got, i32 %want) noinline {
  %is_right = icmp eq i32 %got, %want
  br i1 %is_right, label %done, label %wrong
wrong:
  call void @abort()
  unreachable
done:
  ret void
}

define void @same_float(float %got, i32 %want) noinline {
  %bits = bitcast float %got to i32
  tail call void @same(i32 %bits, i32 %want)
  ret void
}

define half @triple(i32 %gap, half %a) noinline {
  %product = fmul half %a, 0xH4200
  ret half %product
}

define i32 @main() {
  %one = load volatile half, ptr @half
  %three = call half @triple(i32 0, half %one)
  %three.single = fpext half %three to float
  call void @same_float(float %three.single, i32 u0x40400000)

  %double = load volatile double, ptr @double
  %rounded = fptrunc double %double to half
  %rounded.single = fpext half %rounded to float
  call void @same_float(float %rounded.single, i32 u0x3F802000)

  %tie = load volatile float, ptr @brain
  %even = fptrunc float %tie to bfloat
  %even.single = fpext bfloat %even to float
  call void @same_float(float %even.single, i32 u0x3F820000)

  %past_tie = load volatile i64, ptr @past_tie
  %negated = sub i64 0, %past_tie
  %away = sitofp i64 %negated to bfloat
  %away.single = fpext bfloat %away to float
  call void @same_float(float %away.single, i32 u0xDE810000)

  %factor = load volatile bfloat, ptr @factor
  %fused = call bfloat @llvm.fma.bf16(bfloat %factor, bfloat %factor, bfloat 0xR0080)
  %fused.single = fpext bfloat %fused to float
  call void @same_float(float %fused.single, i32 u0x3F910000)

  %zero = load volatile float, ptr @zero
  %least = call float @llvm.minimum.f32(float 0.0, float %zero)
  call void @same_float(float %least, i32 u0x80000000)
  %most = call float @llvm.maximum.f32(float %zero, float 0.0)
  call void @same_float(float %most, i32 0)
  %number = call float @llvm.minnum.f32(float %tie, float 0x7FF8000000000000)
  call void @same_float(float %number, i32 u0x3F818000)

  %wide = load volatile i200, ptr @wide
  %infinity = uitofp i200 %wide to float
  call void @same_float(float %infinity, i32 u0x7F800000)
  %huge = zext i200 %wide to i520
  %square = mul i520 %huge, %huge
  %top = lshr i520 %square, 199
  %top.word = trunc i520 %top to i32
  call void @same(i32 %top.word, i32 -4)

  %old = atomicrmw fadd ptr @sum, float %three.single seq_cst
  call void @same_float(float %old, i32 u0x3FC00000)
  %new = load atomic float, ptr @sum acquire, align 4
  call void @same_float(float %new, i32 u0x40900000)
  %first = atomicrmw uinc_wrap ptr @ticket, i8 2 monotonic
  %second = atomicrmw udec_wrap ptr @ticket, i8 9 monotonic
  %ticket = load i8, ptr @ticket
  %ticket.word = zext i8 %ticket to i32
  call void @same(i32 %ticket.word, i32 9)
  ret i32 0
}
