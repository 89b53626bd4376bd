; A value whose promise is broken spoils the byte that it is stored in, and not its neighbours.
; modes: raw:opt
@given = global i32 4660
@copy = global [4 x i8] zeroinitializer

define void @store_low_byte(i32 %wide, ptr %out) noinline {
  %slot = alloca i32
  store i32 0, ptr %slot
  %narrow = trunc nuw i32 %wide to i8
  store i8 %narrow, ptr %slot
  call void @llvm.memcpy.p0.p0.i32(ptr %out, ptr %slot, i32 4, i1 false)
  ret void
}

define i32 @main() {
  %wide = load volatile i32, ptr @given
  call void @store_low_byte(i32 %wide, ptr @copy)
  %second = load volatile i8, ptr getelementptr (i8, ptr @copy, i32 1)
  %status = zext i8 %second to i32
  ret i32 %status
}
