; An offset from the static base needs no literal.
; flags: -mtriple=thumbv7m-none-eabi -mattr=+execute-only -relocation-model=rwpi

@counts = external global [1000 x i32]

define ptr @third() nounwind {
  ret ptr getelementptr (i32, ptr @counts, i32 3)
}
