; A block that only passes values on is skipped.
; passes: merge-phis

define i32 @nested(i1 %c, i1 %d) {
entry:
  br i1 %c, label %test, label %join
test:
  br i1 %d, label %one, label %inner
one:
  store volatile i32 0, ptr null
  br label %inner
inner:
  %x = phi i32 [ 1, %one ], [ 2, %test ]
  br label %join
join:
  %r = phi i32 [ %x, %inner ], [ 3, %entry ]
  ret i32 %r
}

define i32 @keeps_the_block_that_tells_two_edges_apart(i1 %c) {
entry:
  br i1 %c, label %side, label %join
side:
  br label %join
join:
  %r = phi i32 [ 1, %side ], [ 2, %entry ]
  ret i32 %r
}
