; error: values to lower
define void @f(ptr %p) {
  %v0 = load <1024 x i256>, ptr %p
  %v1 = mul <1024 x i256> %v0, %v0
  %v2 = mul <1024 x i256> %v1, %v0
  %v3 = mul <1024 x i256> %v2, %v0
  %v4 = mul <1024 x i256> %v3, %v0
  %v5 = mul <1024 x i256> %v4, %v0
  %v6 = mul <1024 x i256> %v5, %v0
  %v7 = mul <1024 x i256> %v6, %v0
  %v8 = mul <1024 x i256> %v7, %v0
  store <1024 x i256> %v8, ptr %p
  ret void
}
