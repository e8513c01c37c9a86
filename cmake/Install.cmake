# Components: `program` and `data` are the default; `libraries` lets a portable build run anywhere.

# An RPATH, unlike a RUNPATH, also serves the libraries that the carried ones need.
set_target_properties(afterglow PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/afterglow")
target_link_options(afterglow PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--disable-new-dtags>)
install(TARGETS afterglow COMPONENT program)

set(share ${CMAKE_INSTALL_DATADIR})
foreach(section 1 5)
  install(DIRECTORY man/ DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section} COMPONENT data
          FILES_MATCHING PATTERN "*.${section}")
endforeach()
install(DIRECTORY rules docs/schemas DESTINATION ${share}/afterglow COMPONENT data)
install(FILES python/afterglow/callsites/sitecustomize.py DESTINATION ${share}/afterglow/callsites
        COMPONENT data)
install(FILES README.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT data)
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT data
        PATTERN schemas EXCLUDE PATTERN __pycache__ EXCLUDE)

function(install_completions shell folder name)
  set(script ${PROJECT_BINARY_DIR}/generated/completions.${shell})
  add_custom_command(TARGET afterglow POST_BUILD
    COMMAND afterglow --completions ${shell} > ${script})
  install(FILES ${script} DESTINATION ${share}/${folder} RENAME ${name} COMPONENT data)
endfunction()
set(AFTERGLOW_ZSH_FOLDER site-functions CACHE STRING "Where zsh looks, under share/zsh")
install_completions(bash bash-completion/completions afterglow)
install_completions(zsh zsh/${AFTERGLOW_ZSH_FOLDER} _afterglow)
install_completions(fish fish/vendor_completions.d afterglow.fish)

if(PORTABLE_ARCH)
  set(carried COMPONENT libraries EXCLUDE_FROM_ALL)
  install(CODE "set(PROGRAM \"$<TARGET_FILE:afterglow>\")
                set(CMAKE_OBJDUMP \"${CMAKE_OBJDUMP}\")
                set(STRIP \"${CMAKE_STRIP}\")" ${carried})
  install(SCRIPT cmake/CarryLibraries.cmake ${carried})
  install(DIRECTORY ${PORTABLE_LICENCES} DESTINATION ${CMAKE_INSTALL_DOCDIR} ${carried})
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The afterglow project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "offline analyzer of Spark event logs and plans")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Says where a run's time went, what to change and what that saves.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_STRIP_FILES ON)
include(CPack)
