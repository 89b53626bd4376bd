; A pointer is stepped after its last use.
; passes: increments

define ptr @after_the_access(ptr %p) {
  %next = getelementptr i8, ptr %p, i32 4
  store i32 0, ptr %p
  ret ptr %next
}

define void @keeps_a_step_before_its_use(ptr %p) {
  %next = getelementptr i8, ptr %p, i32 4
  store ptr %next, ptr %p
  ret void
}
