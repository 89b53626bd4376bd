; Gives back %a after an odd number of rounds, so that a TYPE crosses a call and a phi.
define TYPE @pass(i32 %rounds, TYPE %a) noinline {
entry:
  br label %loop
loop:
  %sum = phi TYPE [zeroinitializer, %entry], [%next, %loop]
  %left = phi i32 [%rounds, %entry], [%less, %loop]
  %next = xor TYPE %a, %sum
  %less = sub i32 %left, 1
  %more = icmp ne i32 %less, 0
  br i1 %more, label %loop, label %done
done:
  ret TYPE %next
}
