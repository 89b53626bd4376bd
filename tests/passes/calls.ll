; Calls of the C library with known results fold.
; passes: calls

@text = constant [4 x i8] c"abc\00"
@changing = global [4 x i8] c"abc\00"

declare i32 @strlen(ptr)

define i32 @length() {
  %r = call i32 @strlen(ptr @text)
  ret i32 %r
}

define i32 @keeps_a_variable() {
  %r = call i32 @strlen(ptr @changing)
  ret i32 %r
}

define i32 @keeps_nobuiltin() {
  %r = call i32 @strlen(ptr @text) nobuiltin
  ret i32 %r
}
