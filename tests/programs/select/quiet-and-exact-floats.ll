; llvm.canonicalize quiets a signalling NaN and changes no number. The vector minimumnum and
; maximumnum keep subnormals, which NEON would flush.
; targets: arm v8 v5
target datalayout = "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"

@single = global i32 u0x7fa00000
@double = global i64 u0x7ff4000000000000
@tiny = global <4 x i32> <i32 1, i32 2, i32 3, i32 4>
@small = global <4 x i32> <i32 4, i32 3, i32 2, i32 1>

define i32 @main() {
  %s = load volatile float, ptr @single
  %s.quiet = call float @llvm.canonicalize.f32(float %s)
  %ok1 = call i1 @llvm.is.fpclass.f32(float %s.quiet, i32 2)
  %d = load volatile double, ptr @double
  %d.quiet = call double @llvm.canonicalize.f64(double %d)
  %ok2 = call i1 @llvm.is.fpclass.f64(double %d.quiet, i32 2)
  %a = load volatile <4 x float>, ptr @tiny
  %b = load volatile <4 x float>, ptr @small
  %same = call <4 x float> @llvm.canonicalize.v4f32(<4 x float> %a)
  %min = call <4 x float> @llvm.minimumnum.v4f32(<4 x float> %same, <4 x float> %b)
  %max = call <4 x float> @llvm.maximumnum.v4f32(<4 x float> %a, <4 x float> %b)
  %min.bits = bitcast <4 x float> %min to i128
  %max.bits = bitcast <4 x float> %max to i128
  %ok3 = icmp eq i128 %min.bits, u0x00000001000000020000000200000001
  %ok4 = icmp eq i128 %max.bits, u0x00000004000000030000000300000004
  %scalars = and i1 %ok1, %ok2
  %vectors = and i1 %ok3, %ok4
  %ok = and i1 %scalars, %vectors
  %status = select i1 %ok, i32 0, i32 1
  ret i32 %status
}
