; Each function starts just above a guard page and reaches beyond it, so it must fault there.
; The handler of that fault runs on a stack of its own, and jumps back.

@memory = internal global [131072 x i8] zeroinitializer, align 65536
@signal_stack = internal global [65536 x i8] zeroinitializer, align 8
@resume = internal global [512 x i64] zeroinitializer
@alternate = internal global { ptr, i32, i32 } { ptr @signal_stack, i32 0, i32 65536 }
; SA_ONSTACK
@action = internal global { ptr, [32 x i32], i32, ptr }
  { ptr @on_fault, [32 x i32] zeroinitializer, i32 134217728, ptr null }
@size = internal global i32 8000

declare i32 @mprotect(ptr, i32, i32)
declare i32 @sigaltstack(ptr, ptr)
declare i32 @sigaction(i32, ptr, ptr)
declare i32 @__sigsetjmp(ptr, i32) returns_twice
declare void @siglongjmp(ptr, i32) noreturn

define internal void @on_fault(i32 %signal) {
  call void @siglongjmp(ptr @resume, i32 1)
  unreachable
}

define internal void @leaf() noinline "probe-stack"="inline-asm" {
  %array = alloca [4000 x i8]
  store volatile i8 1, ptr %array
  ret void
}

define internal void @two_frames() noinline "probe-stack"="inline-asm" {
  %array = alloca [4000 x i8]
  %top = getelementptr i8, ptr %array, i32 3999
  store volatile i8 1, ptr %top
  call void @leaf()
  ret void
}

define internal void @frame_and_array() noinline "probe-stack"="inline-asm" {
  %fixed = alloca [4000 x i8]
  %top = getelementptr i8, ptr %fixed, i32 3999
  store volatile i8 1, ptr %top
  %size = load volatile i32, ptr @size
  %array = alloca i8, i32 %size
  store volatile i8 1, ptr %array
  ret void
}

define internal void @realigned() noinline "probe-stack"="inline-asm" {
  %word = alloca i32, align 32768
  store volatile i32 1, ptr %word
  ret void
}

; Calls `function` with `sp` 2,048 bytes above the guard, and returns `bit` unless it faults.
define internal i32 @leaps(ptr %function, i32 %bit) noinline {
  %faulted = call i32 @__sigsetjmp(ptr @resume, i32 1) returns_twice
  %is_first = icmp eq i32 %faulted, 0
  br i1 %is_first, label %run, label %caught
run:
  %stack = getelementptr i8, ptr @memory, i32 92160
  call void asm sideeffect "mov r4, sp\0Amov sp, $0\0Ablx $1\0Amov sp, r4",
    "r,r,~{r0},~{r1},~{r2},~{r3},~{r4},~{r12},~{lr},~{cc},~{memory}"(ptr %stack, ptr %function)
  ret i32 %bit
caught:
  ret i32 0
}

define i32 @main() {
  %guard = getelementptr i8, ptr @memory, i32 86016
  call i32 @mprotect(ptr %guard, i32 4096, i32 0)
  call i32 @sigaltstack(ptr @alternate, ptr null)
  call i32 @sigaction(i32 11, ptr @action, ptr null)
  %a = call i32 @leaps(ptr @two_frames, i32 1)
  %b = call i32 @leaps(ptr @frame_and_array, i32 2)
  %c = call i32 @leaps(ptr @realigned, i32 4)
  %ab = or i32 %a, %b
  %status = or i32 %ab, %c
  ret i32 %status
}
