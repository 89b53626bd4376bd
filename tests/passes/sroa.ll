; Slots become values, through copies and fills too.
; passes: sroa

declare void @use(ptr)

define i32 @scalar(i1 %c) {
  %x = alloca i32
  store i32 1, ptr %x
  br i1 %c, label %change, label %join
change:
  store i32 2, ptr %x
  br label %join
join:
  %r = load i32, ptr %x
  ret i32 %r
}

define i32 @copied_structure(ptr %from) {
  %pair = alloca { i32, i32 }
  call void @llvm.memcpy.p0.p0.i32(ptr align 4 %pair, ptr align 4 %from, i32 8, i1 false)
  %second = getelementptr i32, ptr %pair, i32 1
  %r = load i32, ptr %second
  ret i32 %r
}

define i32 @keeps_an_escaping_slot() {
  %x = alloca i32
  store i32 1, ptr %x
  call void @use(ptr %x)
  %r = load i32, ptr %x
  ret i32 %r
}

define i32 @keeps_a_volatile_slot() {
  %x = alloca i32
  store volatile i32 1, ptr %x
  %r = load i32, ptr %x
  ret i32 %r
}
