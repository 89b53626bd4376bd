; As in LLVM 21 and later, an intrinsic needs no `declare`.
target triple = "armv7-unknown-linux-gnueabihf"

define i32 @swap(i32 %x) {
  %swapped = call i32 @llvm.bswap.i32(i32 %x)
  ret i32 %swapped
}
