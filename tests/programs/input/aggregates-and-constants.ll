; Aggregates as values, uses before definitions, constant expressions in phis, and va_arg.

%Nested = type { i16, [2 x %Pair] }
%Pair = type { i8, i64 }

@nested = internal global %Nested { i16 1, [2 x %Pair] [%Pair { i8 2, i64 3 }, %Pair { i8 6, i64 -7 }] }
@large = internal global [100000 x i32] zeroinitializer
@bits = internal global <8 x i1> <i1 1, i1 0, i1 1, i1 1, i1 0, i1 0, i1 0, i1 0>
@wide = internal global i100 -2
@bytes = internal global [16 x i8] c"0123456789abcde\00"

define i32 @swapped_thrice({ i32, i32 } %start) {
entry:
  br label %loop
loop:
  %pair = phi { i32, i32 } [ %start, %entry ], [ %swapped, %loop ], [ %swapped, %loop ]
  %round = phi i32 [ 0, %entry ], [ %next, %loop ], [ %next, %loop ]
  %a = extractvalue { i32, i32 } %pair, 0
  %b = extractvalue { i32, i32 } %pair, 1
  %half = insertvalue { i32, i32 } poison, i32 %b, 0
  %swapped = insertvalue { i32, i32 } %half, i32 %a, 1
  %next = add i32 %round, 1
  switch i32 %round, label %done [ i32 0, label %loop  i32 1, label %loop ]
done:
  ret i32 %b
}

define i32 @out_of_order(i1 %which) {
entry:
  br i1 %which, label %other, label %join
last:
  %first = extractvalue { i32, i8 } %whole, 0
  %sum = add i32 %first, %one
  ret i32 %sum
other:
  br label %join
join:
  %address = phi i32 [ 0, %entry ], [ add (i32 ptrtoint (ptr @bytes to i32), i32 12), %other ]
  %distance = sub i32 %address, ptrtoint (ptr @bytes to i32)
  %whole = insertvalue { i32, i8 } undef, i32 %distance, 0
  %one = zext i1 %which to i32
  br label %last
}

define i64 @second(i32 %fixed, ...) {
  %list = alloca ptr
  call void @llvm.va_start.p0(ptr %list)
  %a = va_arg ptr %list, i32
  %b = va_arg ptr %list, i32
  %c = va_arg ptr %list, i64
  ret i64 %c
}

declare void @llvm.va_start.p0(ptr)

declare void @exit(i32)

define internal void @check(i32 %number, i1 %holds) {
  br i1 %holds, label %good, label %bad
bad:
  call void @exit(i32 %number)
  unreachable
good:
  ret void
}

define i32 @main() {
  %small = load %Nested, ptr @nested
  %r1 = extractvalue %Nested %small, 1, 1, 1
  %ok1 = icmp eq i64 %r1, -7
  call void @check(i32 1, i1 %ok1)
  %changed = insertvalue %Nested %small, %Pair { i8 4, i64 5 }, 1, 0
  %chosen = select i1 false, %Nested zeroinitializer, %Nested %changed
  store %Nested %chosen, ptr @nested
  %r2 = load i64, ptr getelementptr (%Nested, ptr @nested, i32 0, i32 1, i32 0, i32 1)
  %ok2 = icmp eq i64 %r2, 5
  call void @check(i32 2, i1 %ok2)
  ; A large value is a copy, which later stores to its source leave alone.
  %spare = alloca [100000 x i32]
  store i32 9, ptr getelementptr (i32, ptr @large, i32 99999)
  %large = load [100000 x i32], ptr @large
  store [100000 x i32] zeroinitializer, ptr @large
  store [100000 x i32] %large, ptr %spare
  %r3 = extractvalue [100000 x i32] %large, 99999
  %ok3 = icmp eq i32 %r3, 9
  call void @check(i32 3, i1 %ok3)
  %last = getelementptr [100000 x i32], ptr %spare, i64 1, i8 -1
  %r4 = load i32, ptr %last
  %ok4 = icmp eq i32 %r4, 9
  call void @check(i32 4, i1 %ok4)
  %r5 = load i32, ptr getelementptr (i32, ptr @large, i32 99999)
  %ok5 = icmp eq i32 %r5, 0
  call void @check(i32 5, i1 %ok5)
  %r6 = call i32 @swapped_thrice({ i32, i32 } { i32 1, i32 2 })
  %ok6 = icmp eq i32 %r6, 2
  call void @check(i32 6, i1 %ok6)
  %r7 = call i32 @out_of_order(i1 true)
  %ok7 = icmp eq i32 %r7, 13
  call void @check(i32 7, i1 %ok7)
  %r8 = call i64 (i32, ...) @second(i32 0, i32 1, i32 2, i64 4294967299)
  %ok8 = icmp eq i64 %r8, 4294967299
  call void @check(i32 8, i1 %ok8)
  %r9 = load i8, ptr @bits
  %ok9 = icmp eq i8 %r9, 13
  call void @check(i32 9, i1 %ok9)
  %r10 = load i100, ptr @wide
  %ok10 = icmp eq i100 %r10, -2
  call void @check(i32 10, i1 %ok10)
  ret i32 0
}
