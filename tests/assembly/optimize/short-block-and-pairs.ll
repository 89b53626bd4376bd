; A short block is predicated, and neighbouring words move together.
target triple = "armv7-unknown-linux-gnueabihf"

define i32 @copy_if(ptr %to, ptr %from, i32 %flag) nounwind optsize {
  %pair = load i64, ptr %from, align 4
  %set = icmp sgt i32 %flag, 9
  br i1 %set, label %copy, label %done
copy:
  store i32 %flag, ptr %from, align 4
  br label %done
done:
  store i64 %pair, ptr %to, align 4
  %sum = add i32 %flag, 1
  ret i32 %sum
}
