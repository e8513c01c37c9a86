# A toolchain file for a program that runs on glibc 2.28, over what scripts/toolchain gathers.
# Usage: cmake --preset release -B FOLDER --toolchain cmake/Portable.cmake -DPORTABLE_ARCH=aarch64
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES PORTABLE_ARCH)
cmake_path(SET folder NORMALIZE
           ${CMAKE_CURRENT_LIST_DIR}/../build/portable/${PORTABLE_ARCH}/toolchain)
set(PORTABLE_LICENCES ${folder}/licences)
set(triplet ${PORTABLE_ARCH}-conda-linux-gnu)
set(glibc ${folder}/tools/${triplet}/sysroot)

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR ${PORTABLE_ARCH})
set(CMAKE_CXX_COMPILER ${folder}/tools/bin/${triplet}-g++)
set(CMAKE_LIBRARY_ARCHITECTURE ${PORTABLE_ARCH}-linux-gnu)

# Nothing may come from the system that builds.
set(CMAKE_FIND_ROOT_PATH ${folder}/conda ${folder}/debian)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind INCLUDE LIBRARY PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(ENV{PKG_CONFIG_PATH} "")
set(ENV{PKG_CONFIG_LIBDIR}
    ${folder}/conda/lib/pkgconfig:${folder}/debian/usr/lib/${PORTABLE_ARCH}-linux-gnu/pkgconfig)
# libarchive needs GNU libiconv, whose header hides glibc's.
set(Iconv_IS_BUILT_IN OFF)

# The build and the tests run their programs on glibc 2.28 itself.
file(GLOB loader ${glibc}/lib64/ld-linux-*)
set(CMAKE_CROSSCOMPILING_EMULATOR ${loader} --inhibit-cache --library-path ${glibc}/lib64)
if(NOT PORTABLE_ARCH STREQUAL CMAKE_HOST_SYSTEM_PROCESSOR)
  list(PREPEND CMAKE_CROSSCOMPILING_EMULATOR qemu-${PORTABLE_ARCH})
endif()
