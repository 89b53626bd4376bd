@format = constant [8 x i8] c"case%d \00"

declare i32 @memcmp(ptr, ptr, i32)
declare i32 @printf(ptr, ...)

define void @check(i32 %case, ptr %got, ptr %want, i32 %size) noinline {
  %order = call i32 @memcmp(ptr %got, ptr %want, i32 %size)
  %is_right = icmp eq i32 %order, 0
  br i1 %is_right, label %done, label %report
report:
  call i32 (ptr, ...) @printf(ptr @format, i32 %case)
  br label %done
done:
  ret void
}
