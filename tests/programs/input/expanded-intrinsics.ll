; The intrinsics that the translator writes out in other instructions.

@words = internal global [4 x i32] [i32 10, i32 20, i32 30, i32 40]

declare void @exit(i32)

define internal void @check(i32 %number, i1 %holds) {
  br i1 %holds, label %good, label %bad
bad:
  call void @exit(i32 %number)
  unreachable
good:
  ret void
}

define i32 @main() {
  %r1 = call i8 @llvm.scmp.i8.i32(i32 -1, i32 1)
  %ok1 = icmp eq i8 %r1, -1
  call void @check(i32 1, i1 %ok1)
  %r2 = call i8 @llvm.ucmp.i8.i64(i64 -1, i64 1)
  %ok2 = icmp eq i8 %r2, 1
  call void @check(i32 2, i1 %ok2)
  %r3 = call i16 @llvm.sshl.sat.i16(i16 -300, i16 8)
  %ok3 = icmp eq i16 %r3, -32768
  call void @check(i32 3, i1 %ok3)
  %r4 = call i16 @llvm.sshl.sat.i16(i16 -3, i16 8)
  %ok4 = icmp eq i16 %r4, -768
  call void @check(i32 4, i1 %ok4)
  %r5 = call i128 @llvm.ushl.sat.i128(i128 5, i128 126)
  %ok5 = icmp eq i128 %r5, -1
  call void @check(i32 5, i1 %ok5)
  %r6 = call i1 @llvm.is.fpclass.f64(double 0x7FF4000000000000, i32 1)
  %ok6 = icmp eq i1 %r6, true
  call void @check(i32 6, i1 %ok6)
  %r7 = call i1 @llvm.is.fpclass.f64(double 0x7FF8000000000000, i32 2)
  %ok7 = icmp eq i1 %r7, true
  call void @check(i32 7, i1 %ok7)
  %r8 = call i1 @llvm.is.fpclass.f64(double 0x7FF8000000000000, i32 1021)
  %ok8 = icmp eq i1 %r8, false
  call void @check(i32 8, i1 %ok8)
  %r9 = call i1 @llvm.is.fpclass.f64(double 0xFFF0000000000000, i32 4)
  %ok9 = icmp eq i1 %r9, true
  call void @check(i32 9, i1 %ok9)
  %r10 = call i1 @llvm.is.fpclass.f64(double -1.0, i32 8)
  %ok10 = icmp eq i1 %r10, true
  call void @check(i32 10, i1 %ok10)
  %r11 = call i1 @llvm.is.fpclass.f64(double -1.0, i32 1015)
  %ok11 = icmp eq i1 %r11, false
  call void @check(i32 11, i1 %ok11)
  %r12 = call i1 @llvm.is.fpclass.f64(double 0x8000000000000001, i32 16)
  %ok12 = icmp eq i1 %r12, true
  call void @check(i32 12, i1 %ok12)
  %r13 = call i1 @llvm.is.fpclass.f64(double 0x8000000000000001, i32 1007)
  %ok13 = icmp eq i1 %r13, false
  call void @check(i32 13, i1 %ok13)
  %r14 = call i1 @llvm.is.fpclass.f64(double -0.0, i32 32)
  %ok14 = icmp eq i1 %r14, true
  call void @check(i32 14, i1 %ok14)
  %r15 = call i1 @llvm.is.fpclass.f64(double 0.0, i32 64)
  %ok15 = icmp eq i1 %r15, true
  call void @check(i32 15, i1 %ok15)
  %r16 = call i1 @llvm.is.fpclass.f64(double 0x000FFFFFFFFFFFFF, i32 128)
  %ok16 = icmp eq i1 %r16, true
  call void @check(i32 16, i1 %ok16)
  %r17 = call i1 @llvm.is.fpclass.f64(double 0x000FFFFFFFFFFFFF, i32 895)
  %ok17 = icmp eq i1 %r17, false
  call void @check(i32 17, i1 %ok17)
  %r18 = call i1 @llvm.is.fpclass.f64(double 0x0010000000000000, i32 256)
  %ok18 = icmp eq i1 %r18, true
  call void @check(i32 18, i1 %ok18)
  %r19 = call i1 @llvm.is.fpclass.f64(double 0x0010000000000000, i32 767)
  %ok19 = icmp eq i1 %r19, false
  call void @check(i32 19, i1 %ok19)
  %r20 = call i1 @llvm.is.fpclass.f64(double 0x7FF0000000000000, i32 512)
  %ok20 = icmp eq i1 %r20, true
  call void @check(i32 20, i1 %ok20)
  %r21 = call i1 @llvm.is.fpclass.f128(fp128 0xL00000000000000007FFF000000000000, i32 512)
  %ok21 = icmp eq i1 %r21, true
  call void @check(i32 21, i1 %ok21)
  %r22 = call float @llvm.minimumnum.f32(float 0.0, float -0.0)
  %b22 = bitcast float %r22 to i32
  %ok22 = icmp eq i32 %b22, u0x80000000
  call void @check(i32 22, i1 %ok22)
  %r23 = call float @llvm.maximumnum.f32(float 0x7FF4000000000000, float 2.0)
  %b23 = bitcast float %r23 to i32
  %ok23 = icmp eq i32 %b23, u0x40000000
  call void @check(i32 23, i1 %ok23)
  %r24 = call i16 @llvm.convert.to.fp16.f32(float 1.5)
  %ok24 = icmp eq i16 %r24, 15872
  call void @check(i32 24, i1 %ok24)
  %r25 = call i32 @llvm.get.rounding()
  %ok25 = icmp eq i32 %r25, 1
  call void @check(i32 25, i1 %ok25)
  %r26 = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr align 4 @words, <4 x i1> <i1 1, i1 0, i1 0, i1 1>, <4 x i32> <i32 5, i32 6, i32 7, i32 8>)
  %c26 = icmp eq <4 x i32> %r26, <i32 10, i32 6, i32 7, i32 40>
  %m26 = bitcast <4 x i1> %c26 to i4
  %ok26 = icmp eq i4 %m26, -1
  call void @check(i32 26, i1 %ok26)
  %r27 = call <4 x i32> @llvm.masked.expandload.v4i32(ptr @words, <4 x i1> <i1 1, i1 0, i1 0, i1 1>, <4 x i32> zeroinitializer)
  %c27 = icmp eq <4 x i32> %r27, <i32 10, i32 0, i32 0, i32 20>
  %m27 = bitcast <4 x i1> %c27 to i4
  %ok27 = icmp eq i4 %m27, -1
  call void @check(i32 27, i1 %ok27)
  %r28 = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> align 4 <ptr getelementptr (i32, ptr @words, i32 2), ptr null, ptr null, ptr @words>, <4 x i1> <i1 1, i1 0, i1 0, i1 1>, <4 x i32> splat (i32 1))
  %c28 = icmp eq <4 x i32> %r28, <i32 30, i32 1, i32 1, i32 10>
  %m28 = bitcast <4 x i1> %c28 to i4
  %ok28 = icmp eq i4 %m28, -1
  call void @check(i32 28, i1 %ok28)
  call void @llvm.masked.store.v4i32.p0(<4 x i32> <i32 1, i32 2, i32 3, i32 4>, ptr align 4 @words, <4 x i1> <i1 1, i1 0, i1 0, i1 1>)
  %r29 = load <4 x i32>, ptr @words, align 4
  %c29 = icmp eq <4 x i32> %r29, <i32 1, i32 20, i32 30, i32 4>
  %m29 = bitcast <4 x i1> %c29 to i4
  %ok29 = icmp eq i4 %m29, -1
  call void @check(i32 29, i1 %ok29)
  call void @llvm.masked.compressstore.v4i32(<4 x i32> <i32 6, i32 7, i32 8, i32 9>, ptr @words, <4 x i1> <i1 1, i1 0, i1 0, i1 1>)
  %r30 = load <4 x i32>, ptr @words, align 4
  %c30 = icmp eq <4 x i32> %r30, <i32 6, i32 9, i32 30, i32 4>
  %m30 = bitcast <4 x i1> %c30 to i4
  %ok30 = icmp eq i4 %m30, -1
  call void @check(i32 30, i1 %ok30)
  %r31 = call <4 x i1> @llvm.get.active.lane.mask.v4i1.i32(i32 -3, i32 -1)
  %c31 = icmp eq <4 x i1> %r31, <i1 1, i1 1, i1 0, i1 0>
  %m31 = bitcast <4 x i1> %c31 to i4
  %ok31 = icmp eq i4 %m31, -1
  call void @check(i32 31, i1 %ok31)
  %r32 = call <4 x i32> @llvm.vector.reverse.v4i32(<4 x i32> <i32 1, i32 2, i32 3, i32 4>)
  %c32 = icmp eq <4 x i32> %r32, <i32 4, i32 3, i32 2, i32 1>
  %m32 = bitcast <4 x i1> %c32 to i4
  %ok32 = icmp eq i4 %m32, -1
  call void @check(i32 32, i1 %ok32)
  %r33 = call <4 x i32> @llvm.vector.interleave2.v4i32(<2 x i32> <i32 1, i32 2>, <2 x i32> <i32 3, i32 4>)
  %c33 = icmp eq <4 x i32> %r33, <i32 1, i32 3, i32 2, i32 4>
  %m33 = bitcast <4 x i1> %c33 to i4
  %ok33 = icmp eq i4 %m33, -1
  call void @check(i32 33, i1 %ok33)
  %r34 = call <4 x i32> @llvm.vector.insert.v4i32.v2i32(<4 x i32> <i32 1, i32 2, i32 3, i32 4>, <2 x i32> <i32 8, i32 9>, i64 2)
  %c34 = icmp eq <4 x i32> %r34, <i32 1, i32 2, i32 8, i32 9>
  %m34 = bitcast <4 x i1> %c34 to i4
  %ok34 = icmp eq i4 %m34, -1
  call void @check(i32 34, i1 %ok34)
  %r35 = call i64 @llvm.experimental.cttz.elts.i64.v4i1(<4 x i1> <i1 0, i1 0, i1 1, i1 1>, i1 false)
  %ok35 = icmp eq i64 %r35, 2
  call void @check(i32 35, i1 %ok35)
  %r36 = call i32 @llvm.experimental.cttz.elts.i32.v4i32(<4 x i32> zeroinitializer, i1 false)
  %ok36 = icmp eq i32 %r36, 4
  call void @check(i32 36, i1 %ok36)
  ret i32 0
}

declare i8 @llvm.scmp.i8.i32(i32, i32)
declare i8 @llvm.ucmp.i8.i64(i64, i64)
declare i16 @llvm.sshl.sat.i16(i16, i16)
declare i128 @llvm.ushl.sat.i128(i128, i128)
declare i1 @llvm.is.fpclass.f64(double, i32)
declare i1 @llvm.is.fpclass.f128(fp128, i32)
declare float @llvm.minimumnum.f32(float, float)
declare float @llvm.maximumnum.f32(float, float)
declare i16 @llvm.convert.to.fp16.f32(float)
declare i32 @llvm.get.rounding()
declare <4 x i32> @llvm.masked.load.v4i32.p0(ptr, <4 x i1>, <4 x i32>)
declare <4 x i32> @llvm.masked.expandload.v4i32(ptr, <4 x i1>, <4 x i32>)
declare <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr>, <4 x i1>, <4 x i32>)
declare void @llvm.masked.store.v4i32.p0(<4 x i32>, ptr, <4 x i1>)
declare void @llvm.masked.compressstore.v4i32(<4 x i32>, ptr, <4 x i1>)
declare <4 x i1> @llvm.get.active.lane.mask.v4i1.i32(i32, i32)
declare <4 x i32> @llvm.vector.reverse.v4i32(<4 x i32>)
declare <4 x i32> @llvm.vector.interleave2.v4i32(<2 x i32>, <2 x i32>)
declare <4 x i32> @llvm.vector.insert.v4i32.v2i32(<4 x i32>, <2 x i32>, i64)
declare i64 @llvm.experimental.cttz.elts.i64.v4i1(<4 x i1>, i1)
declare i32 @llvm.experimental.cttz.elts.i32.v4i32(<4 x i32>, i1)
