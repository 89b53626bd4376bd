; The index becomes two pointers that step as they write back, and a count down to zero.
target triple = "armv7-unknown-linux-gnueabihf"

define void @scale(ptr %to, ptr %from, i32 %n) nounwind {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %source = getelementptr i16, ptr %from, i32 %i
  %half = load i16, ptr %source, align 2
  %word = sext i16 %half to i32
  %mixed = xor i32 %word, 305419896
  %target = getelementptr i32, ptr %to, i32 %i
  store i32 %mixed, ptr %target, align 4
  %next = add i32 %i, 1
  %last = icmp eq i32 %next, %n
  br i1 %last, label %done, label %loop
done:
  ret void
}
