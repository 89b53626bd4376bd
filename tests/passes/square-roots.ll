; Only a negative number is left to the library, which sets errno.
; passes: square-roots

declare double @sqrt(double)

define double @root(double %x) {
  %r = call double @sqrt(double %x)
  ret double %r
}

define double @keeps_small_code(double %x) optsize {
  %r = call double @sqrt(double %x)
  ret double %r
}
