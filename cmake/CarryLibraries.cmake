# Installs the shared libraries that PROGRAM needs, all but the C library.
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${PROGRAM} RESOLVED_DEPENDENCIES_VAR needed
     PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread)\\.so")
set(folder ${CMAKE_INSTALL_PREFIX}/lib/afterglow)
file(MAKE_DIRECTORY ${folder})
foreach(library IN LISTS needed)
  cmake_path(GET library FILENAME name)
  # One file under the name that the loader asks for, since a wheel cannot hold links.
  execute_process(COMMAND ${STRIP} --strip-unneeded -o ${folder}/${name} ${library}
                  COMMAND_ERROR_IS_FATAL ANY)
endforeach()
