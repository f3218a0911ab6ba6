# Programs that hold the importer's code, since the plugin exports none of it.
set(importer ${PROJECT_SOURCE_DIR}/plugins/importers/onnx)
function(graft_add_onnx_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE Graft::SDK GraftOnnxSchema)
  target_compile_options(${name} PRIVATE -fno-exceptions)
  graft_match_mlir(${name})
  add_dependencies(${name} GraftOnnx)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
                                           INSTALL_RPATH "$ORIGIN/../../lib;${LLVM_LIBRARY_DIR}")
endfunction()

add_library(GraftOnnxTools OBJECT ListOperators.cpp Fuzz.cpp Mutate.cpp)
target_include_directories(GraftOnnxTools PRIVATE ${importer})
target_link_libraries(GraftOnnxTools PRIVATE Graft::SDK GraftOnnxSchema)
graft_use_precompiled_header(GraftOnnxTools)
set_source_files_properties(ListOperators.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set(tools $<TARGET_OBJECTS:GraftOnnxTools>)
graft_add_onnx_program(list-onnx-operators $<FILTER:${tools},INCLUDE,ListOperators>
                       $<TARGET_OBJECTS:GraftOnnx>)
graft_add_onnx_program(mutate-onnx $<FILTER:${tools},EXCLUDE,ListOperators>
                       $<TARGET_OBJECTS:GraftOnnx>)

# Built on request; it needs Clang, and libFuzzer from libclang-rt-22-dev.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${importer}/*.cpp)
graft_add_onnx_program(fuzz-onnx EXCLUDE_FROM_ALL Fuzz.cpp ${sources})
target_include_directories(fuzz-onnx PRIVATE ${importer})
target_include_directories(fuzz-onnx SYSTEM PRIVATE
                           ${PROJECT_BINARY_DIR}/plugins/importers/onnx/GraftOnnx.generated)
target_compile_options(fuzz-onnx PRIVATE -fsanitize=fuzzer,address -O0
                       $<$<CXX_COMPILER_ID:Clang>:-fpch-instantiate-templates>)
target_link_options(fuzz-onnx PRIVATE -fsanitize=fuzzer,address)
target_precompile_headers(fuzz-onnx PRIVATE <mlir/Dialect/Linalg/IR/Linalg.h>)
set_target_properties(fuzz-onnx PROPERTIES CXX_COMPILER_LAUNCHER "" EXPORT_COMPILE_COMMANDS OFF)
