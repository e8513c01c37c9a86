add_library(afterglow_options INTERFACE)
target_include_directories(afterglow_options INTERFACE ${PROJECT_SOURCE_DIR}/include)
# Without contraction, and with one kind of char, results are the same on every processor.
target_compile_options(afterglow_options INTERFACE
  -Wall -Wextra -Wpedantic -Wno-missing-field-initializers -ffp-contract=off -fsigned-char
  $<$<BOOL:${AFTERGLOW_WERROR}>:-Werror>
  # GCC 12 reports overlaps inside std::string that cannot happen (GCC bug 105329).
  $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)

# Stops if a file of the module includes a header of one that it does not use, directly or not.
# All headers share one include folder, so the compiler would not notice.
function(afterglow_check_includes name)
  set(allowed ${name})
  foreach(used ${ARGN})
    get_property(inherited GLOBAL PROPERTY afterglow_${used}_sees)
    list(APPEND allowed ${inherited})
  endforeach()
  list(REMOVE_DUPLICATES allowed)
  set_property(GLOBAL PROPERTY afterglow_${name}_sees ${allowed})
  file(GLOB_RECURSE files
    ${PROJECT_SOURCE_DIR}/src/${name}/* ${PROJECT_SOURCE_DIR}/include/afterglow/${name}/*)
  foreach(file ${files})
    file(STRINGS ${file} includes REGEX "^#include \"afterglow/")
    list(TRANSFORM includes REPLACE "^#include \"afterglow/([a-z]+)/.*" "\\1")
    list(REMOVE_ITEM includes ${allowed})
    if(includes)
      message(SEND_ERROR "${file} includes a header of ${includes}, which ${name} does not use")
    endif()
  endforeach()
endfunction()

# Defines afterglow_<name> from src/<name>. EMBED names a folder whose files are compiled in, as
# afterglow::<name>::embedded_files(). COLD marks a module in which a run spends little time:
# -Og compiles it in half the time of -O2, which makes the first build shorter.
function(afterglow_module name)
  cmake_parse_arguments(arg "COLD" "EMBED" "USES;PRIVATE" ${ARGN})
  set(target afterglow_${name})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${name}/*.cpp)
  afterglow_check_includes(${name} ${arg_USES})
  list(TRANSFORM arg_USES REPLACE "^([a-z]+)$" "afterglow_\\1")
  if(NOT sources)
    add_library(${target} INTERFACE)
    target_link_libraries(${target} INTERFACE ${arg_USES})
    return()
  endif()
  add_library(${target} STATIC ${sources})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src/${name})
  target_link_libraries(${target} PUBLIC afterglow_options ${arg_USES} PRIVATE ${arg_PRIVATE})
  if(arg_COLD)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-Og>)
  endif()

  if(arg_EMBED)
    set(folder ${PROJECT_SOURCE_DIR}/${arg_EMBED})
    set(generated ${PROJECT_BINARY_DIR}/generated/${name}_files.cpp)
    file(GLOB_RECURSE files CONFIGURE_DEPENDS ${folder}/*)
    # The list changes when a file is removed, which no timestamp would show.
    file(CONFIGURE OUTPUT ${generated}.list CONTENT "${files}")
    add_custom_command(OUTPUT ${generated}
      COMMAND ${CMAKE_COMMAND} -DMODULE=${name} -DFOLDER=${folder} -DOUTPUT=${generated}
              -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
      DEPENDS ${files} ${generated}.list ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
      VERBATIM)
    target_sources(${target} PRIVATE ${generated})
    set_source_files_properties(${generated} PROPERTIES
      SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -Wno-overlength-strings)
  endif()
endfunction()
