; The copy of `sp` cannot set the flags in Thumb code.
declare ptr @llvm.stacksave.p0()

define i32 @main() {
  %top = call ptr @llvm.stacksave.p0()
  %is_null = icmp eq ptr %top, null
  %status = select i1 %is_null, i32 7, i32 0
  ret i32 %status
}
