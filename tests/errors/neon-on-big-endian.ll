; error: `llvm.arm.neon.vqabs.v8i8` on big-endian
target triple = "armebv7-none-eabihf"

define <8 x i8> @magnitude(<8 x i8> %a) "target-features"="+neon" {
  %result = call <8 x i8> @llvm.arm.neon.vqabs.v8i8(<8 x i8> %a)
  ret <8 x i8> %result
}

declare <8 x i8> @llvm.arm.neon.vqabs.v8i8(<8 x i8>)
