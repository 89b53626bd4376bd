; error: the symbol `a` is defined twice
target triple = "armv7-unknown-linux-gnueabihf"

@a = global i32 1
@"\01a" = global i32 2
