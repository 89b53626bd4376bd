; A probed alloca that is larger than the stack pointer faults. It does not wrap round.
; targets: arm thumb thumb1
@size = global i32 -4
@spare = global [65536 x i8] zeroinitializer, align 8
@stack = global { ptr, i32, i32 } { ptr @spare, i32 0, i32 65536 }
; A sigaction with SA_ONSTACK.
@action = global { ptr, [32 x i32], i32, ptr } { ptr @caught, [32 x i32] zeroinitializer, i32 u0x8000000, ptr null }

declare i32 @sigaltstack(ptr, ptr)
declare i32 @sigaction(i32, ptr, ptr)
declare void @_exit(i32)

define void @caught(i32 %signal) {
  call void @_exit(i32 0)
  unreachable
}

define i32 @main() "probe-stack"="inline-asm" {
  call i32 @sigaltstack(ptr @stack, ptr null)
  call i32 @sigaction(i32 11, ptr @action, ptr null)
  %size = load volatile i32, ptr @size
  %area = alloca i8, i32 %size
  store volatile ptr %area, ptr @size
  ret i32 1
}
