; One comparison serves both choices, until an operand is overwritten.
; flags: -mtriple=armv7-none-eabihf
define i32 @twice(float %a, float %b, i32 %x, i32 %y, ptr %least) nounwind {
  %less = fcmp olt float %a, %b
  %index = select i1 %less, i32 %x, i32 %y
  %value = select i1 %less, float %a, float %b
  store float %value, ptr %least
  %again = fcmp olt float %value, %b
  %result = select i1 %again, i32 %index, i32 0
  ret i32 %result
}
