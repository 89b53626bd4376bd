; An aligned volatile access of 64 bits is one instruction. A barrier for loads is a full one before ARMv8.
; flags(arm): -mtriple=armv7-none-eabi
; flags(thumb): -mtriple=thumbv7m-none-eabi
define void @copy(ptr %to, ptr %from) nounwind {
  %field = getelementptr i64, ptr %from, i32 1
  %value = load volatile i64, ptr %field, align 8
  call void @llvm.arm.dsb(i32 13)
  store volatile i64 %value, ptr %to, align 8
  ret void
}
