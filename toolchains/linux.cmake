# CMake toolchain file for 32-bit ARM Linux, with armlet generating the code:
#
#     cmake -G Ninja --toolchain linux.cmake -B build
#
# Settings: ARMLET_TRIPLE, and ARMLET_SYSROOT for where the target's libraries are.
set(ARMLET_TRIPLE armv7-unknown-linux-gnueabihf CACHE STRING "The target triple")
set(ARMLET_SYSROOT /usr/arm-linux-gnueabihf CACHE PATH "The target's headers and libraries")
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ARMLET_TRIPLE ARMLET_SYSROOT)

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR arm)

set(CMAKE_C_COMPILER armlet-cc)
set(CMAKE_CXX_COMPILER armlet-cxx)
set(CMAKE_ASM_COMPILER armlet-cc)
foreach(language C CXX ASM)
  set(CMAKE_${language}_COMPILER_TARGET ${ARMLET_TRIPLE})
endforeach()

set(CMAKE_FIND_ROOT_PATH ${ARMLET_SYSROOT})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind LIBRARY INCLUDE PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()

# ctest and try_run go through QEMU.
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-arm -L ${ARMLET_SYSROOT})
