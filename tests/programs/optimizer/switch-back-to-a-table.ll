; A switch leads back to a loop's header, whose own switch has just become a table.
; modes: raw:opt
@left = global i32 3

define i32 @next(i32 %last) noinline {
  %count = load i32, ptr @left
  %fewer = sub i32 %count, 1
  store i32 %fewer, ptr @left
  %is_done = icmp eq i32 %count, 0
  %result = select i1 %is_done, i32 %last, i32 2
  ret i32 %result
}

define i32 @run(i32 %mode) noinline {
entry:
  br label %top
top:
  switch i32 %mode, label %never [i32 0, label %a  i32 1, label %b  i32 2, label %c  i32 3, label %d]
a:
  br label %join
b:
  br label %join
c:
  br label %join
d:
  br label %join
never:
  unreachable
join:
  %chosen = phi i32 [ 70, %a ], [ 21, %b ], [ 99, %c ], [ 54, %d ]
  %step = call i32 @next(i32 %chosen)
  switch i32 %step, label %out [i32 1, label %top  i32 2, label %top  i32 3, label %top  i32 4, label %top]
out:
  ret i32 %step
}

define i32 @main() {
  %result = call i32 @run(i32 2)
  %status = sub i32 %result, 99
  ret i32 %status
}
