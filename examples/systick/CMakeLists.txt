# Firmware for the Cortex-M3 of QEMU's MPS2 board. From the top of the checkout:
#
#     cmake -G Ninja --toolchain $PWD/toolchains/cortex-m.cmake -S examples/systick -B target/systick
#     cmake --build target/systick
#     qemu-system-arm -M mps2-an385 -nographic -semihosting -kernel target/systick/systick
cmake_minimum_required(VERSION 3.21)
project(systick C)

add_executable(systick main.c startup.c)
target_link_options(systick PRIVATE --specs=rdimon.specs LINKER:--section-start=.vectors=0)
