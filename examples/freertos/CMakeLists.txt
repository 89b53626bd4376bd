# FreeRTOS with CMSIS's headers, on QEMU's boards. `cargo xtask firmware` fetches both, and builds and
# runs this for each core. By hand, from the top of the checkout:
#
#     cmake -G Ninja --toolchain $PWD/toolchains/cortex-m.cmake -S examples/freertos -B target/freertos \
#         -DARMLET_CPU=cortex-m0 -DFREERTOS=/path/to/FreeRTOS-Kernel -DCMSIS=/path/to/CMSIS
#     cmake --build target/freertos
#     qemu-system-arm -M microbit -nographic -semihosting -kernel target/freertos/tasks
cmake_minimum_required(VERSION 3.21)
project(freertos C)

set(ports ${FREERTOS}/portable/GCC)
include_directories(. ${FREERTOS}/include ${CMSIS}/Core/Include)
add_compile_options(-ffunction-sections -fdata-sections)
add_link_options(-nostartfiles --specs=nano.specs LINKER:--gc-sections,--no-warn-rwx-segments
                 -T ${CMAKE_CURRENT_SOURCE_DIR}/sections.ld)

function(place image code memory)
  target_link_options(${image} PRIVATE LINKER:--defsym=code_start=${code},--defsym=memory_start=${memory})
endfunction()

file(GLOB kernel ${FREERTOS}/*.c)
add_executable(tasks main.c startup.c ${kernel} ${FREERTOS}/portable/MemMang/heap_4.c)

if(ARMLET_CPU STREQUAL cortex-m0)
  set(port ${ports}/ARM_CM0)
  place(tasks 0 0x20000000)
elseif(ARMLET_CPU STREQUAL cortex-m4)
  set(port ${ports}/ARM_CM4F)
  place(tasks 0 0x20000000)
elseif(ARMLET_CPU STREQUAL cortex-m33)
  # The board starts the secure image, which starts the tasks in the non-secure state.
  set(port ${ports}/ARM_CM33/non_secure)
  place(tasks 0x28200000 0x28300000)
  include_directories(${ports}/ARM_CM33/secure)
  file(GLOB secure_port ${ports}/ARM_CM33/secure/*.c)
  add_executable(secure secure.c startup.c ${secure_port})
  place(secure 0x10000000 0x38000000)
  target_compile_options(secure PRIVATE -mcmse)
  target_link_options(secure PRIVATE
                      LINKER:--cmse-implib,--out-implib=gateways.o,--section-start=.gnu.sgstubs=0x10080000)
  add_dependencies(tasks secure)
  target_link_options(tasks PRIVATE gateways.o)
else()
  message(FATAL_ERROR "ARMLET_CPU must be cortex-m0, cortex-m4 or cortex-m33")
endif()

file(GLOB port_sources ${port}/*.c)
target_sources(tasks PRIVATE ${port_sources})
target_include_directories(tasks PRIVATE ${port})
