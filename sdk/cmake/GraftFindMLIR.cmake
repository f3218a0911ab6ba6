# Finds MLIR 22 and defines Graft::MLIR: its headers and its shared libraries.
# A plugin must share those libraries with its host; a static copy of MLIR in
# either corrupts the heap.

# LLVM's package probes for its dependencies with the C compiler.
enable_language(C)
find_package(MLIR 22.1 REQUIRED CONFIG HINTS ${GRAFT_MLIR_HINT} /usr/lib/llvm-22)

if(NOT TARGET MLIR OR NOT TARGET LLVM)
  message(FATAL_ERROR "Graft needs the shared libMLIR and libLLVM, which ${MLIR_DIR} lacks. "
                      "Build LLVM with -DLLVM_LINK_LLVM_DYLIB=ON -DMLIR_LINK_MLIR_DYLIB=ON.")
endif()

if(NOT TARGET Graft::MLIR)
  add_library(Graft::MLIR INTERFACE IMPORTED)
  target_include_directories(Graft::MLIR INTERFACE ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
  target_link_libraries(Graft::MLIR INTERFACE $<TARGET_FILE:MLIR> $<TARGET_FILE:LLVM>)
  target_compile_features(Graft::MLIR INTERFACE cxx_std_20)
endif()

# Compiles `target` as libMLIR was compiled, whatever the build type and flags.
function(graft_match_mlir target)
  # MLIR names a trait by a string that g++ and clang spell differently. The two
  # agree only if the variable that caches the name's ID is visible to both.
  target_compile_options(${target} PRIVATE -fvisibility=default)
  set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET default CXX_EXTENSIONS OFF)
  # With assertions on, MLIR's headers call functions that a release lacks.
  if(LLVM_ENABLE_ASSERTIONS)
    target_compile_options(${target} PRIVATE -UNDEBUG)
  else()
    target_compile_options(${target} PRIVATE -DNDEBUG)
  endif()
  if(NOT LLVM_ENABLE_RTTI)
    target_compile_options(${target} PRIVATE -fno-rtti)
  endif()
endfunction()
