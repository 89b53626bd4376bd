; Tables of distances, and names that an assembler could take for something else.

@"a name, with # and @ in it" = global i32 11
@"quote\22 and\0Anewline" = internal global i32 22
@r0 = internal constant i32 33, section "odd \22section\22"
@"1f" = private constant i32 44
@LF0_start = private constant i32 55

@table = internal constant [5 x i32] [
  i32 sub (i32 ptrtoint (ptr @"a name, with # and @ in it" to i32), i32 ptrtoint (ptr @table to i32)),
  i32 sub (i32 ptrtoint (ptr @"quote\22 and\0Anewline" to i32), i32 ptrtoint (ptr @table to i32)),
  i32 sub (i32 ptrtoint (ptr @r0 to i32), i32 ptrtoint (ptr @table to i32)),
  i32 sub (i32 ptrtoint (ptr @"1f" to i32), i32 ptrtoint (ptr @table to i32)),
  i32 sub (i32 ptrtoint (ptr @LF0_start to i32), i32 ptrtoint (ptr @table to i32))
]

define internal i32 @"operator[] (int)"(i32 %index) noinline {
  %slot = getelementptr i32, ptr @table, i32 %index
  %distance = load volatile i32, ptr %slot
  %address = getelementptr i8, ptr @table, i32 %distance
  %value = load i32, ptr %address
  ret i32 %value
}

define i32 @main() {
entry:
  br label %loop
loop:
  %index = phi i32 [0, %entry], [%next, %right]
  %next = add i32 %index, 1
  %value = call i32 @"operator[] (int)"(i32 %index)
  %expected = mul i32 %next, 11
  %is_right = icmp eq i32 %value, %expected
  br i1 %is_right, label %right, label %wrong
right:
  %is_last = icmp eq i32 %next, 5
  br i1 %is_last, label %done, label %loop
wrong:
  ret i32 %next
done:
  %direct = load volatile i32, ptr @"a name, with # and @ in it"
  %status = sub i32 %direct, 11
  ret i32 %status
}
