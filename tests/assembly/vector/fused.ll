; flags: -mtriple=armv7-unknown-linux-gnueabihf -mattr=+neon

define <8 x i16> @long_multiply_add(<8 x i16> %sum, <8 x i8> %a, <8 x i8> %b) {
  %x = zext <8 x i8> %a to <8 x i16>
  %y = zext <8 x i8> %b to <8 x i16>
  %product = mul <8 x i16> %x, %y
  %result = add <8 x i16> %product, %sum
  ret <8 x i16> %result
}

define <4 x i16> @saturating_pack(<4 x i32> %a) {
  %shifted = ashr <4 x i32> %a, splat (i32 6)
  %floored = call <4 x i32> @llvm.smax.v4i32(<4 x i32> %shifted, <4 x i32> zeroinitializer)
  %capped = call <4 x i32> @llvm.umin.v4i32(<4 x i32> %floored, <4 x i32> splat (i32 65535))
  %result = trunc <4 x i32> %capped to <4 x i16>
  ret <4 x i16> %result
}

define <4 x float> @by_lane(<4 x float> %a, <4 x float> %b) {
  %factor = shufflevector <4 x float> %b, <4 x float> poison, <4 x i32> splat (i32 3)
  %result = fmul <4 x float> %a, %factor
  ret <4 x float> %result
}

define <4 x i32> @choice(<4 x i32> %no, <4 x i32> %yes, <4 x i32> %a) {
  %is_positive = icmp sgt <4 x i32> %a, zeroinitializer
  %result = select <4 x i1> %is_positive, <4 x i32> %yes, <4 x i32> %no
  ret <4 x i32> %result
}

define ptr @pair_sums(ptr %to, ptr %from) {
  %all = load <8 x i32>, ptr %from, align 16
  %even = shufflevector <8 x i32> %all, <8 x i32> poison, <4 x i32> <i32 0, i32 2, i32 4, i32 6>
  %odd = shufflevector <8 x i32> %all, <8 x i32> poison, <4 x i32> <i32 1, i32 3, i32 5, i32 7>
  %sums = add <4 x i32> %even, %odd
  store <4 x i32> %sums, ptr %to, align 4
  %next = getelementptr i8, ptr %to, i32 16
  ret ptr %next
}

declare <4 x i32> @llvm.smax.v4i32(<4 x i32>, <4 x i32>)
declare <4 x i32> @llvm.umin.v4i32(<4 x i32>, <4 x i32>)
