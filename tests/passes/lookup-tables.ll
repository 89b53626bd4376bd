; A switch that only chooses constants becomes arithmetic or a load.
; passes: lookup-tables gvn dce

define i32 @even_steps(i32 %x) {
entry:
  switch i32 %x, label %join [ i32 1, label %a  i32 2, label %b  i32 3, label %c  i32 4, label %d ]
a:
  br label %join
b:
  br label %join
c:
  br label %join
d:
  br label %join
join:
  %r = phi i32 [ 10, %a ], [ 13, %b ], [ 16, %c ], [ 19, %d ], [ -1, %entry ]
  ret i32 %r
}

define i32 @packed(i32 %x) {
entry:
  switch i32 %x, label %join [ i32 1, label %a  i32 2, label %b  i32 3, label %c  i32 4, label %d ]
a:
  br label %join
b:
  br label %join
c:
  br label %join
d:
  br label %join
join:
  %r = phi i32 [ 7, %a ], [ 2, %b ], [ 9, %c ], [ 5, %d ], [ -1, %entry ]
  ret i32 %r
}

define i32 @table(i32 %x) {
entry:
  switch i32 %x, label %join [ i32 1, label %a  i32 2, label %b  i32 3, label %c  i32 4, label %d ]
a:
  br label %join
b:
  br label %join
c:
  br label %join
d:
  br label %join
join:
  %r = phi i32 [ 700, %a ], [ 2, %b ], [ 9, %c ], [ 5, %d ], [ -1, %entry ]
  ret i32 %r
}

define i32 @keeps_a_variable(i32 %x) {
entry:
  switch i32 %x, label %join [ i32 1, label %a  i32 2, label %b  i32 3, label %c  i32 4, label %d ]
a:
  br label %join
b:
  br label %join
c:
  br label %join
d:
  br label %join
join:
  %r = phi i32 [ 7, %a ], [ 2, %b ], [ %x, %c ], [ 5, %d ], [ -1, %entry ]
  ret i32 %r
}
