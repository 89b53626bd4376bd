; The access claims eight-byte alignment, but its variable shows that it has less.
@packed = global <{ i8, i64 }> <{ i8 1, i64 2 }>, align 8

define void @set(i64 %value) noinline {
  store i64 %value, ptr getelementptr (i8, ptr @packed, i32 1), align 8
  ret void
}

define i32 @main() {
  call void @set(i64 81985529216486895)
  %found = load i64, ptr getelementptr (i8, ptr @packed, i32 1), align 1
  %wrong = icmp ne i64 %found, 81985529216486895
  %status = zext i1 %wrong to i32
  ret i32 %status
}
