; A call that cannot reach the frame may be a tail call.
; passes: tail-calls

declare void @use(ptr)

define void @passes_on(ptr %p) {
  call void @use(ptr %p)
  ret void
}

define void @keeps_the_frame_that_is_lent() {
  %x = alloca i32
  call void @use(ptr %x)
  ret void
}
