; `sp` must not rise to fill the gap between the two loads.
target triple = "armv7-unknown-linux-gnueabihf"

declare void @fill(ptr)
declare ptr @llvm.stacksave.p0()
declare void @llvm.stackrestore.p0(ptr)

define i32 @pick(i32 %n) nounwind {
  %saved = call ptr @llvm.stacksave.p0()
  %array = alloca i32, i32 %n, align 4
  call void @fill(ptr %array)
  %index = load i32, ptr %array
  %place = getelementptr i32, ptr %array, i32 %index
  %value = load i32, ptr %place
  call void @llvm.stackrestore.p0(ptr %saved)
  ret i32 %value
}
