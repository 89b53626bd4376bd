; The CRC-32 of "123456789", computed a bit at a time. It prints cbf43926.
target triple = "armv7-unknown-linux-gnueabihf"

@digits = private constant [9 x i8] c"123456789"
@format = private constant [6 x i8] c"%08x\0A\00"

define i32 @crc32(ptr %data, i32 %size) {
entry:
  %end = getelementptr inbounds i8, ptr %data, i32 %size
  %is_empty = icmp eq i32 %size, 0
  br i1 %is_empty, label %done, label %each_byte

each_byte:
  %at = phi ptr [ %data, %entry ], [ %next, %byte_done ]
  %crc = phi i32 [ -1, %entry ], [ %divided, %byte_done ]
  %byte = load i8, ptr %at
  %word = zext i8 %byte to i32
  %mixed = xor i32 %crc, %word
  br label %each_bit

each_bit:
  %remainder = phi i32 [ %mixed, %each_byte ], [ %divided, %each_bit ]
  %bits = phi i32 [ 8, %each_byte ], [ %bits_left, %each_bit ]
  %low_bit = and i32 %remainder, 1
  %mask = sub i32 0, %low_bit
  %polynomial = and i32 %mask, -306674912 ; 0xedb88320
  %shifted = lshr i32 %remainder, 1
  %divided = xor i32 %polynomial, %shifted
  %bits_left = add i32 %bits, -1
  %more_bits = icmp ne i32 %bits_left, 0
  br i1 %more_bits, label %each_bit, label %byte_done

byte_done:
  %next = getelementptr inbounds i8, ptr %at, i32 1
  %more_bytes = icmp ne ptr %next, %end
  br i1 %more_bytes, label %each_byte, label %done

done:
  %last = phi i32 [ -1, %entry ], [ %divided, %byte_done ]
  %result = xor i32 %last, -1
  ret i32 %result
}

define i32 @main() {
  %crc = call i32 @crc32(ptr @digits, i32 9)
  call i32 (ptr, ...) @printf(ptr @format, i32 %crc)
  ret i32 0
}

declare i32 @printf(ptr, ...)

!llvm.module.flags = !{!0, !1}
!0 = !{i32 8, !"PIC Level", i32 2}
!1 = !{i32 7, !"PIE Level", i32 2}
