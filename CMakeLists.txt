cmake_minimum_required(VERSION 3.22)
project(afterglow VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
# A module then compiles without waiting for those that it uses.
set(CMAKE_OPTIMIZE_DEPENDENCIES ON)

option(AFTERGLOW_WERROR "Treat warnings as errors" OFF)
option(AFTERGLOW_TESTS "Define the test targets" ON)
option(AFTERGLOW_FUZZ "Define the libFuzzer targets; needs Clang" OFF)

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/Modules.cmake)

# Each module may use only those that it names here, and what they use.
afterglow_module(base USES fmt::fmt Iconv::Iconv
  PRIVATE tomlplusplus::tomlplusplus PkgConfig::xxhash simdjson::simdjson Threads::Threads)
afterglow_module(model USES base)
afterglow_module(input USES base
  PRIVATE PkgConfig::archive PkgConfig::zstd PkgConfig::lz4 PkgConfig::lzf PkgConfig::xxhash
          Snappy::snappy ZLIB::ZLIB BZip2::BZip2)
afterglow_module(mcp COLD USES base PRIVATE nlohmann_json::nlohmann_json)
afterglow_module(redact USES model)
afterglow_module(plan USES model)
afterglow_module(fix USES plan)
afterglow_module(plandiff USES plan)
afterglow_module(eventlog USES input plan PRIVATE simdjson::simdjson)
afterglow_module(facts USES plan PRIVATE SQLite3::SQLite3)
afterglow_module(sim USES facts PRIVATE nlohmann_json::nlohmann_json)
afterglow_module(history USES facts plandiff PRIVATE nlohmann_json::nlohmann_json)
afterglow_module(rules USES sim fix EMBED rules)
afterglow_module(analysis USES rules history)
afterglow_module(source COLD USES analysis)
afterglow_module(gate COLD USES analysis history eventlog
  PRIVATE nlohmann_json::nlohmann_json)
afterglow_module(fleet USES analysis history eventlog redact
  PRIVATE nlohmann_json::nlohmann_json simdjson::simdjson)
afterglow_module(render USES fleet gate source PRIVATE nlohmann_json::nlohmann_json EMBED web)
afterglow_module(cli COLD USES render mcp PRIVATE Boost::program_options)

target_compile_definitions(afterglow_base PRIVATE AFTERGLOW_VERSION="${PROJECT_VERSION}")

add_executable(afterglow src/main.cpp)
target_link_libraries(afterglow PRIVATE afterglow_cli)

include(cmake/Install.cmake)

if(AFTERGLOW_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(AFTERGLOW_FUZZ)
  add_subdirectory(fuzz)
endif()
