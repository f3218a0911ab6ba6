cmake_minimum_required(VERSION 3.25)
project(Graft VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "mlir-opt with checked Transform-dialect plugins and YAML pipelines")

option(GRAFT_BUILD_TESTS "Build the tests" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)

include(sdk/cmake/GraftFindMLIR.cmake)
include(sdk/cmake/GraftAddPlugin.cmake)
include(cmake/Layout.cmake)
include(cmake/FastBuild.cmake)
include(cmake/Bitcode.cmake)

add_compile_options(-Wall -Wextra -Wno-unused-parameter)

add_subdirectory(sdk)
add_subdirectory(plugins)
add_subdirectory(host)
include(cmake/Package.cmake)

if(GRAFT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
