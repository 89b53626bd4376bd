; A field beyond the reach of an offset gets a nearer base.
; passes: far-fields

define i32 @far(ptr %p) {
  %field = getelementptr i8, ptr %p, i32 70004
  %r = load i32, ptr %field
  ret i32 %r
}

define i32 @keeps_a_near_field(ptr %p) {
  %field = getelementptr i8, ptr %p, i32 400
  %r = load i32, ptr %field
  ret i32 %r
}
