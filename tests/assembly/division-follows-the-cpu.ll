; -mcpu applies only to the function that names no CPU of its own.
; flags: -mcpu=cortex-a7

define i32 @by_instruction(i32 %a, i32 %b) nounwind {
  %q = sdiv i32 %a, %b
  ret i32 %q
}

define i32 @by_helper(i32 %a, i32 %b) nounwind "target-cpu"="cortex-a8" {
  %q = sdiv i32 %a, %b
  ret i32 %q
}
