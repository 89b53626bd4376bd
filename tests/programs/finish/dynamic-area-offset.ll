; The stack pointer plus llvm.get.dynamic.area.offset is the address of the latest dynamic alloca,
; also in a function that passes arguments on the stack.
; targets: arm thumb thumb1
target datalayout = "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"

define void @sink(ptr %p, i32 %a, i32 %b, i32 %c, i32 %d, i32 %e, i32 %f, i32 %g) noinline {
  call void asm sideeffect "", "r,r,~{memory}"(ptr %p, i32 %g)
  ret void
}

define i32 @main(i32 %count) {
  %size = mul i32 %count, 64
  %area = alloca i8, i32 %size, align 8
  %sp = call ptr @llvm.stacksave.p0()
  %offset = call i32 @llvm.get.dynamic.area.offset.i32()
  call void @sink(ptr %area, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7)
  %found = getelementptr i8, ptr %sp, i32 %offset
  %hidden = call ptr asm "", "=r,0"(ptr %found)
  %wrong = icmp ne ptr %hidden, %area
  %status = zext i1 %wrong to i32
  ret i32 %status
}
