; flags: -mtriple=thumbv7em-none-eabihf -mcpu=cortex-m4
; error: `vcvtr` with these operands, on this core
define float @f(double %x) {
  %rounded = call float @llvm.arm.vcvtr.f64(double %x)
  ret float %rounded
}
