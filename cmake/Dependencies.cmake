find_package(Iconv REQUIRED)
find_package(Threads REQUIRED)
find_package(simdjson CONFIG REQUIRED)
find_package(Boost CONFIG REQUIRED COMPONENTS program_options)
find_package(fmt CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(Snappy CONFIG REQUIRED)
find_package(ZLIB REQUIRED)
find_package(BZip2 REQUIRED)

find_package(PkgConfig REQUIRED)
pkg_check_modules(lz4 REQUIRED IMPORTED_TARGET liblz4)
pkg_check_modules(lzf REQUIRED IMPORTED_TARGET liblzf)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)

if(PORTABLE_ARCH)
  # Debian's library of toml++ needs glibc 2.32, so its headers are compiled in.
  find_path(toml_headers toml++/toml.h REQUIRED)
  add_library(tomlplusplus::tomlplusplus INTERFACE IMPORTED)
  target_include_directories(tomlplusplus::tomlplusplus INTERFACE ${toml_headers})
  # The static libarchive gives just the readers of tar and zip. The shared one would bring
  # libxml2, ICU and LZO, which is under the GPL.
  add_library(PkgConfig::archive INTERFACE IMPORTED)
  foreach(name libarchive.a libcrypto.so liblzma.so.5)
    find_library(path_of_${name} ${name} REQUIRED)
    target_link_libraries(PkgConfig::archive INTERFACE ${path_of_${name}})
  endforeach()
  target_link_libraries(PkgConfig::archive
    INTERFACE PkgConfig::zstd ZLIB::ZLIB BZip2::BZip2 Iconv::Iconv)
else()
  find_package(tomlplusplus CONFIG REQUIRED)
  pkg_check_modules(archive REQUIRED IMPORTED_TARGET libarchive)
endif()

# New CMake warns of this target's old name, and Debian 12's knows no other.
if(NOT TARGET SQLite3::SQLite3)
  add_library(SQLite3::SQLite3 ALIAS SQLite::SQLite3)
endif()
