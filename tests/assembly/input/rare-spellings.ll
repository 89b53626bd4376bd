; Spellings that LLVM accepts and seldom prints, and the one scalar intrinsic among NEON's.
target triple = "armv8a-unknown-linux-gnueabihf"

@five = global [u0x5 x i8] zeroinitializer

define <8x i8> @twice(<8x i8> %a) nounwind {
  %sum = add <8 x i8> %a, %a
  ret <8 x i8> %sum
}

define i32 @stack() nounwind {
  %sp = call i32 @llvm.read_register.i32(metadata !0)
  ret i32 %sp
}

define float @nearest(float %a) nounwind {
  %rounded = call float @llvm.arm.neon.vrintn.f32(float %a)
  ret float %rounded
}

!0 = !{!"sp\00"}
