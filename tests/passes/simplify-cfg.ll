; Empty blocks and impossible edges go.
; passes: simplify-cfg

declare void @f()

define void @chain() {
  br label %a
a:
  call void @f()
  br label %b
b:
  ret void
}

define i32 @impossible(i1 %c) {
  br i1 %c, label %never, label %done
never:
  unreachable
done:
  ret i32 1
}

define void @keeps_a_call_that_may_not_return(i1 %c) {
  br i1 %c, label %fail, label %done
fail:
  call void @f()
  unreachable
done:
  ret void
}
