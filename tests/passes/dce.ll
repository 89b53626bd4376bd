; What no effect depends on goes.
; passes: dce

declare i32 @pure(i32) nounwind willreturn memory(none)
declare i32 @may_not_return(i32) nounwind memory(none)

define void @unused_call(i32 %a) {
  %r = call i32 @pure(i32 %a)
  ret void
}

define void @cycle(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %more = load volatile i1, ptr %p
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @keeps_effects(i32 %a, ptr %p) {
  %r = call i32 @may_not_return(i32 %a)
  %v = load volatile i32, ptr %p
  ret void
}
