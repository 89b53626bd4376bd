; A float's spill slot lies beyond the reach of `vldr`, and a word takes it over. The scheduler must
; see that the two accesses, with their different bases, are of one place.
; targets: arm thumb
target datalayout = "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"

@floats = global [200 x float] zeroinitializer
@words = global [200 x i32] zeroinitializer
@large = global [270 x i32] zeroinitializer

define void @take(ptr byval([270 x i32]) align 4 %large) noinline {
  ret void
}

define void @kernel(ptr %f, ptr %p, i32 %n, ptr %b) noinline {
entry:
  call void @take(ptr byval([270 x i32]) align 4 %b)
  br label %loop
loop:
  %t = phi i32 [0, %entry], [%t1, %loop]
  %af0 = getelementptr i32, ptr %f, i32 0
  %f0 = load float, ptr %af0
  %af1 = getelementptr i32, ptr %f, i32 1
  %f1 = load float, ptr %af1
  %af2 = getelementptr i32, ptr %f, i32 2
  %f2 = load float, ptr %af2
  %af3 = getelementptr i32, ptr %f, i32 3
  %f3 = load float, ptr %af3
  %af4 = getelementptr i32, ptr %f, i32 4
  %f4 = load float, ptr %af4
  %af5 = getelementptr i32, ptr %f, i32 5
  %f5 = load float, ptr %af5
  %af6 = getelementptr i32, ptr %f, i32 6
  %f6 = load float, ptr %af6
  %af7 = getelementptr i32, ptr %f, i32 7
  %f7 = load float, ptr %af7
  %af8 = getelementptr i32, ptr %f, i32 8
  %f8 = load float, ptr %af8
  %af9 = getelementptr i32, ptr %f, i32 9
  %f9 = load float, ptr %af9
  %af10 = getelementptr i32, ptr %f, i32 10
  %f10 = load float, ptr %af10
  %af11 = getelementptr i32, ptr %f, i32 11
  %f11 = load float, ptr %af11
  %af12 = getelementptr i32, ptr %f, i32 12
  %f12 = load float, ptr %af12
  %af13 = getelementptr i32, ptr %f, i32 13
  %f13 = load float, ptr %af13
  %af14 = getelementptr i32, ptr %f, i32 14
  %f14 = load float, ptr %af14
  %af15 = getelementptr i32, ptr %f, i32 15
  %f15 = load float, ptr %af15
  %af16 = getelementptr i32, ptr %f, i32 16
  %f16 = load float, ptr %af16
  %af17 = getelementptr i32, ptr %f, i32 17
  %f17 = load float, ptr %af17
  %af18 = getelementptr i32, ptr %f, i32 18
  %f18 = load float, ptr %af18
  %af19 = getelementptr i32, ptr %f, i32 19
  %f19 = load float, ptr %af19
  %af20 = getelementptr i32, ptr %f, i32 20
  %f20 = load float, ptr %af20
  %af21 = getelementptr i32, ptr %f, i32 21
  %f21 = load float, ptr %af21
  %af22 = getelementptr i32, ptr %f, i32 22
  %f22 = load float, ptr %af22
  %af23 = getelementptr i32, ptr %f, i32 23
  %f23 = load float, ptr %af23
  %af24 = getelementptr i32, ptr %f, i32 24
  %f24 = load float, ptr %af24
  %af25 = getelementptr i32, ptr %f, i32 25
  %f25 = load float, ptr %af25
  %af26 = getelementptr i32, ptr %f, i32 26
  %f26 = load float, ptr %af26
  %af27 = getelementptr i32, ptr %f, i32 27
  %f27 = load float, ptr %af27
  %af28 = getelementptr i32, ptr %f, i32 28
  %f28 = load float, ptr %af28
  %af29 = getelementptr i32, ptr %f, i32 29
  %f29 = load float, ptr %af29
  %af30 = getelementptr i32, ptr %f, i32 30
  %f30 = load float, ptr %af30
  %af31 = getelementptr i32, ptr %f, i32 31
  %f31 = load float, ptr %af31
  %af32 = getelementptr i32, ptr %f, i32 32
  %f32 = load float, ptr %af32
  %g0 = fdiv float %f0, %f0
  %bg0 = getelementptr i32, ptr %f, i32 100
  store float %g0, ptr %bg0
  %g1 = fdiv float %f1, %f0
  %bg1 = getelementptr i32, ptr %f, i32 101
  store float %g1, ptr %bg1
  %g2 = fdiv float %f2, %f0
  %bg2 = getelementptr i32, ptr %f, i32 102
  store float %g2, ptr %bg2
  %g3 = fdiv float %f3, %f0
  %bg3 = getelementptr i32, ptr %f, i32 103
  store float %g3, ptr %bg3
  %g4 = fdiv float %f4, %f0
  %bg4 = getelementptr i32, ptr %f, i32 104
  store float %g4, ptr %bg4
  %g5 = fdiv float %f5, %f0
  %bg5 = getelementptr i32, ptr %f, i32 105
  store float %g5, ptr %bg5
  %g6 = fdiv float %f6, %f0
  %bg6 = getelementptr i32, ptr %f, i32 106
  store float %g6, ptr %bg6
  %g7 = fdiv float %f7, %f0
  %bg7 = getelementptr i32, ptr %f, i32 107
  store float %g7, ptr %bg7
  %g8 = fdiv float %f8, %f0
  %bg8 = getelementptr i32, ptr %f, i32 108
  store float %g8, ptr %bg8
  %g9 = fdiv float %f9, %f0
  %bg9 = getelementptr i32, ptr %f, i32 109
  store float %g9, ptr %bg9
  %g10 = fdiv float %f10, %f0
  %bg10 = getelementptr i32, ptr %f, i32 110
  store float %g10, ptr %bg10
  %g11 = fdiv float %f11, %f0
  %bg11 = getelementptr i32, ptr %f, i32 111
  store float %g11, ptr %bg11
  %g12 = fdiv float %f12, %f0
  %bg12 = getelementptr i32, ptr %f, i32 112
  store float %g12, ptr %bg12
  %g13 = fdiv float %f13, %f0
  %bg13 = getelementptr i32, ptr %f, i32 113
  store float %g13, ptr %bg13
  %g14 = fdiv float %f14, %f0
  %bg14 = getelementptr i32, ptr %f, i32 114
  store float %g14, ptr %bg14
  %g15 = fdiv float %f15, %f0
  %bg15 = getelementptr i32, ptr %f, i32 115
  store float %g15, ptr %bg15
  %g16 = fdiv float %f16, %f0
  %bg16 = getelementptr i32, ptr %f, i32 116
  store float %g16, ptr %bg16
  %g17 = fdiv float %f17, %f0
  %bg17 = getelementptr i32, ptr %f, i32 117
  store float %g17, ptr %bg17
  %g18 = fdiv float %f18, %f0
  %bg18 = getelementptr i32, ptr %f, i32 118
  store float %g18, ptr %bg18
  %g19 = fdiv float %f19, %f0
  %bg19 = getelementptr i32, ptr %f, i32 119
  store float %g19, ptr %bg19
  %g20 = fdiv float %f20, %f0
  %bg20 = getelementptr i32, ptr %f, i32 120
  store float %g20, ptr %bg20
  %g21 = fdiv float %f21, %f0
  %bg21 = getelementptr i32, ptr %f, i32 121
  store float %g21, ptr %bg21
  %g22 = fdiv float %f22, %f0
  %bg22 = getelementptr i32, ptr %f, i32 122
  store float %g22, ptr %bg22
  %g23 = fdiv float %f23, %f0
  %bg23 = getelementptr i32, ptr %f, i32 123
  store float %g23, ptr %bg23
  %g24 = fdiv float %f24, %f0
  %bg24 = getelementptr i32, ptr %f, i32 124
  store float %g24, ptr %bg24
  %g25 = fdiv float %f25, %f0
  %bg25 = getelementptr i32, ptr %f, i32 125
  store float %g25, ptr %bg25
  %g26 = fdiv float %f26, %f0
  %bg26 = getelementptr i32, ptr %f, i32 126
  store float %g26, ptr %bg26
  %g27 = fdiv float %f27, %f0
  %bg27 = getelementptr i32, ptr %f, i32 127
  store float %g27, ptr %bg27
  %g28 = fdiv float %f28, %f0
  %bg28 = getelementptr i32, ptr %f, i32 128
  store float %g28, ptr %bg28
  %g29 = fdiv float %f29, %f0
  %bg29 = getelementptr i32, ptr %f, i32 129
  store float %g29, ptr %bg29
  %g30 = fdiv float %f30, %f0
  %bg30 = getelementptr i32, ptr %f, i32 130
  store float %g30, ptr %bg30
  %g31 = fdiv float %f31, %f0
  %bg31 = getelementptr i32, ptr %f, i32 131
  store float %g31, ptr %bg31
  %g32 = fdiv float %f32, %f0
  %bg32 = getelementptr i32, ptr %f, i32 132
  store float %g32, ptr %bg32
  %u0 = xor i32 %t, 1
  %u1 = xor i32 %t, 2
  %u2 = xor i32 %t, 3
  %u3 = xor i32 %t, 4
  %u4 = xor i32 %t, 5
  %u5 = xor i32 %t, 6
  %u6 = xor i32 %t, 7
  %u7 = xor i32 %t, 8
  %u8 = xor i32 %t, 9
  %u9 = xor i32 %t, 10
  %u10 = xor i32 %t, 11
  %u11 = xor i32 %t, 12
  %u12 = xor i32 %t, 13
  %bu0 = getelementptr i32, ptr %p, i32 0
  store i32 %u0, ptr %bu0
  %bu1 = getelementptr i32, ptr %p, i32 1
  store i32 %u1, ptr %bu1
  %bu2 = getelementptr i32, ptr %p, i32 2
  store i32 %u2, ptr %bu2
  %bu3 = getelementptr i32, ptr %p, i32 3
  store i32 %u3, ptr %bu3
  %bu4 = getelementptr i32, ptr %p, i32 4
  store i32 %u4, ptr %bu4
  %bu5 = getelementptr i32, ptr %p, i32 5
  store i32 %u5, ptr %bu5
  %bu7 = getelementptr i32, ptr %p, i32 7
  store i32 %u7, ptr %bu7
  %bu8 = getelementptr i32, ptr %p, i32 8
  store i32 %u8, ptr %bu8
  %bu9 = getelementptr i32, ptr %p, i32 9
  store i32 %u9, ptr %bu9
  %bu10 = getelementptr i32, ptr %p, i32 10
  store i32 %u10, ptr %bu10
  %bu11 = getelementptr i32, ptr %p, i32 11
  store i32 %u11, ptr %bu11
  %bu12 = getelementptr i32, ptr %p, i32 12
  store i32 %u12, ptr %bu12
  %bu6 = getelementptr i32, ptr %p, i32 6
  store i32 %u6, ptr %bu6
  %t1 = add i32 %t, 1
  %c = icmp slt i32 %t1, %n
  br i1 %c, label %loop, label %out
out:
  ret void
}

define i32 @main() {
entry:
  br label %fill
fill:
  %i = phi i32 [ 0, %entry ], [ %next, %fill ]
  %next = add i32 %i, 1
  %number = uitofp i32 %next to float
  %given = getelementptr float, ptr @floats, i32 %i
  store float %number, ptr %given
  %is_filled = icmp eq i32 %next, 33
  br i1 %is_filled, label %run, label %fill
run:
  call void @kernel(ptr @floats, ptr @words, i32 3, ptr @large)
  br label %check
check:
  %j = phi i32 [ 0, %run ], [ %after, %right ]
  %source = getelementptr float, ptr @floats, i32 %j
  %quotient = getelementptr float, ptr %source, i32 100
  %expected = load i32, ptr %source
  %found = load i32, ptr %quotient
  %is_right = icmp eq i32 %found, %expected
  br i1 %is_right, label %right, label %wrong
right:
  %after = add i32 %j, 1
  %is_checked = icmp eq i32 %after, 33
  br i1 %is_checked, label %done, label %check
done:
  ret i32 0
wrong:
  ret i32 1
}
