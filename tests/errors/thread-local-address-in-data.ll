; error: the address of a thread-local variable is not a constant
target triple = "armv7-unknown-linux-gnueabihf"

@own = thread_local global [2 x i32] zeroinitializer
@pointer = global ptr getelementptr (i8, ptr @own, i32 4)
