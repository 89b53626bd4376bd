; error: unsupported: a name for a function type
target triple = "armv7-unknown-linux-gnueabihf"

%callback = type i32 ()
