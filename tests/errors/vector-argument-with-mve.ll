; error: passing a vector on a core with MVE
target triple = "thumbv8.1m.main-none-eabihf"

define <4 x i32> @f(<4 x i32> %a) "target-cpu"="cortex-m55" {
  ret <4 x i32> %a
}
