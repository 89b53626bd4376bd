; Two buffers that are never live together take 256 bytes, not 512.
target triple = "armv7-unknown-linux-gnueabihf"

declare void @fill(ptr)
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)

define void @in_turn() nounwind {
  %a = alloca [256 x i8], align 4
  %b = alloca [256 x i8], align 4
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @fill(ptr %a)
  call void @llvm.lifetime.end.p0(ptr %a)
  call void @llvm.lifetime.start.p0(ptr %b)
  call void @fill(ptr %b)
  call void @llvm.lifetime.end.p0(ptr %b)
  ret void
}
