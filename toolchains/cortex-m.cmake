# CMake toolchain file for any Cortex-M, with armlet generating the code:
#
#     cmake -G Ninja --toolchain cortex-m.cmake -DARMLET_CPU=cortex-m4 -DARMLET_FPU=fpv4-sp-d16 -B build
#
# The libraries, their headers and the linker are those of arm-none-eabi-gcc.
set(ARMLET_CPU cortex-m3 CACHE STRING "The core")
set(ARMLET_FPU "" CACHE STRING "The FPU, for the hard-float ABI; empty for soft float")
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ARMLET_CPU ARMLET_FPU)

set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSTEM_PROCESSOR arm)
# Without a linker script, no executable can be linked.
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)

if(ARMLET_FPU)
  set(machine "-mthumb -mcpu=${ARMLET_CPU} -mfloat-abi=hard -mfpu=${ARMLET_FPU}")
else()
  set(machine "-mthumb -mcpu=${ARMLET_CPU} -mfloat-abi=soft")
endif()
# GCC only picks the libraries, which go by the architecture, and it may not know the newest cores.
string(REGEX REPLACE "-mcpu=cortex-m(52|55|85)[^ ]*" "-march=armv8.1-m.main" gcc_machine "${machine}")
separate_arguments(machine_words UNIX_COMMAND "${gcc_machine}")

set(CMAKE_C_COMPILER armlet-cc)
set(CMAKE_CXX_COMPILER armlet-cxx)
set(CMAKE_ASM_COMPILER armlet-cc)
find_program(ARMLET_GCC arm-none-eabi-gcc REQUIRED)
find_program(ARMLET_GXX arm-none-eabi-g++ REQUIRED)
find_program(CMAKE_AR arm-none-eabi-ar REQUIRED)
find_program(CMAKE_RANLIB arm-none-eabi-ranlib REQUIRED)

# Where GCC looks for the headers of `language`, leaving out those that belong to GCC itself.
function(armlet_library_headers language result)
  execute_process(COMMAND ${ARMLET_GCC} ${machine_words} -x ${language} -E -Wp,-v /dev/null
                  OUTPUT_QUIET ERROR_VARIABLE report)
  string(REGEX MATCHALL "\n /[^\n]+" folders "${report}")
  list(FILTER folders EXCLUDE REGEX "/[0-9.]+/include(-fixed)?$")
  list(TRANSFORM folders STRIP)
  set(${result} ${folders} PARENT_SCOPE)
endfunction()
armlet_library_headers(c CMAKE_C_STANDARD_INCLUDE_DIRECTORIES)
armlet_library_headers(c++ CMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES)

foreach(language C CXX ASM)
  set(CMAKE_${language}_COMPILER_TARGET arm-none-eabi)
  # newlib is built with short enums.
  set(CMAKE_${language}_FLAGS_INIT "${machine} -fshort-enums")
endforeach()
set(link "${gcc_machine} -Wl,-z,noexecstack <LINK_FLAGS> <OBJECTS> -o <TARGET> <LINK_LIBRARIES>")
set(CMAKE_C_LINK_EXECUTABLE "\"${ARMLET_GCC}\" ${link}")
set(CMAKE_CXX_LINK_EXECUTABLE "\"${ARMLET_GXX}\" ${link}")
