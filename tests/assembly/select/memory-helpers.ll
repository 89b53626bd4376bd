; Bare metal calls the helpers that leave the VFP registers alone. memcpy does not call itself.
; flags(arm): -mtriple=thumbv7m-none-eabi
; flags(gnu): -mtriple=thumbv7m-none-eabi -meabi=gnu
define void @all(ptr %to, ptr %from, i32 %len, i8 %byte) nounwind {
  call void @llvm.memcpy.p0.p0.i32(ptr align 8 %to, ptr align 8 %from, i32 %len, i1 false)
  call void @llvm.memmove.p0.p0.i32(ptr align 4 %to, ptr align 8 %from, i32 %len, i1 false)
  call void @llvm.memset.p0.i32(ptr %to, i8 %byte, i32 %len, i1 false)
  call void @llvm.memset.p0.i32(ptr align 4 %to, i8 0, i32 %len, i1 false)
  ret void
}

define void @memcpy(ptr %to, ptr %from) nounwind minsize {
  call void @llvm.memcpy.p0.p0.i32(ptr align 4 %to, ptr align 4 %from, i32 16, i1 false)
  ret void
}
