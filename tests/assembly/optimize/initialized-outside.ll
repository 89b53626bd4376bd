; A variable that something else fills before the program starts is loaded, though nothing here writes it.
; flags: -O2 --optimize
target triple = "armv7-unknown-linux-gnueabihf"

@setting = internal externally_initialized global i32 1

define internal i32 @read() nounwind {
  %value = load i32, ptr @setting
  ret i32 %value
}

define i32 @get() nounwind {
  %value = call i32 @read()
  ret i32 %value
}
