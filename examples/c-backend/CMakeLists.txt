cmake_minimum_required(VERSION 3.25)
project(c-backend VERSION 0.1.0 LANGUAGES CXX)

find_package(Graft REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
graft_add_plugin(c-backend SOURCES ${sources} PROVIDES src/CBackend.td)
graft_install_plugin(c-backend CONFIGS configs)
# MLIR's headers take most of the time, so compile them once.
set_target_properties(c-backend PROPERTIES UNITY_BUILD ON)

# The plugin holds the text of Prelude.c, as a string.
file(READ src/Prelude.c prelude)
file(CONFIGURE OUTPUT Prelude.inc CONTENT "R\"(@prelude@)\"" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/Prelude.c)
target_include_directories(c-backend PRIVATE ${PROJECT_BINARY_DIR})

# Each payload in test/ must give the numbers of Graft's reference.
enable_testing()
file(GLOB payloads CONFIGURE_DEPENDS test/*.mlir)
foreach(payload IN LISTS payloads)
  cmake_path(GET payload STEM name)
  add_test(NAME ${name} COMMAND ${GRAFT_PREFIX}/bin/graft-run ${payload} --check
           --plugin-dir=$<TARGET_FILE_DIR:c-backend> --config=portable-c
           "--set=cflags=-O1 -pedantic-errors")
endforeach()
