; Three indirect jumps with different targets, whose phis and values depend on which one was taken.

@labels = internal constant [4 x ptr] [
  ptr blockaddress(@walk, %a), ptr blockaddress(@walk, %b),
  ptr blockaddress(@walk, %c), ptr blockaddress(@walk, %d)]

define i32 @walk(i32 %first, i32 %second) noinline {
entry:
  %first.at = getelementptr ptr, ptr @labels, i32 %first
  %second.at = getelementptr ptr, ptr @labels, i32 %second
  %to = load ptr, ptr %first.at
  %then = load ptr, ptr %second.at
  indirectbr ptr %to, [label %a, label %b, label %c]
a:
  %only.here = mul i32 %second, 100
  indirectbr ptr %then, [label %d, label %b]
b:
  %from = phi i32 [1, %entry], [2, %a]
  indirectbr ptr blockaddress(@walk, %c), [label %c]
c:
  %result = phi i32 [3, %entry], [%from, %b]
  ret i32 %result
d:
  ret i32 %only.here
}

define i32 @main() {
  %d = call i32 @walk(i32 0, i32 3)
  %ab = call i32 @walk(i32 0, i32 1)
  %b = call i32 @walk(i32 1, i32 0)
  %c = call i32 @walk(i32 2, i32 0)
  %e0 = xor i32 %d, 300
  %e1 = xor i32 %ab, 2
  %e2 = xor i32 %b, 1
  %e3 = xor i32 %c, 3
  %e01 = or i32 %e0, %e1
  %e23 = or i32 %e2, %e3
  %errors = or i32 %e01, %e23
  %wrong = icmp ne i32 %errors, 0
  %status = zext i1 %wrong to i32
  ret i32 %status
}
