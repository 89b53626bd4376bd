; Each definition goes to the section that llc would choose.
; flags(static): -relocation-model=static
; flags(split): -relocation-model=pic -function-sections -data-sections
target triple = "armv7-unknown-linux-gnueabihf"

$group = comdat any

@string = private unnamed_addr constant [3 x i8] c"hi\00"
@wide = private unnamed_addr constant [2 x i32] [i32 65, i32 0], align 4
@not_a_string = private unnamed_addr constant [3 x i8] c"\00i\00"
@number = internal unnamed_addr constant i64 1, align 8
@named = constant i32 1
@pointer = constant ptr @string
@data = hidden global i16 2
@zeros = global [100 x i8] zeroinitializer
@common = common global i64 0, align 8
@thread = thread_local global i32 3
@thread_zero = thread_local global i32 0
@grouped = weak_odr global i32 0, comdat($group)
@kept = internal global i32 4
@placed = global i32 0, section ".bss.mine"
@inside = alias i8, getelementptr (i8, ptr @zeros, i32 7)
@llvm.used = appending global [1 x ptr] [ptr @kept], section "llvm.metadata"
@llvm.global_ctors = appending global [2 x { i32, ptr, ptr }] [
  { i32, ptr, ptr } { i32 101, ptr @group, ptr null },
  { i32, ptr, ptr } { i32 65535, ptr @group, ptr @grouped }
]

define linkonce_odr void @group() nounwind comdat {
  ret void
}
