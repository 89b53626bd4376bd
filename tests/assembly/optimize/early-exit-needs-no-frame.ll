; The prologue comes after the test, and the exit is one conditional instruction.
target triple = "armv7-unknown-linux-gnueabihf"

declare void @work(ptr)

define void @twice(ptr %p) nounwind {
  %null = icmp eq ptr %p, null
  br i1 %null, label %done, label %go
go:
  call void @work(ptr %p)
  call void @work(ptr %p)
  br label %done
done:
  ret void
}
