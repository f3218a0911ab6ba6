# lld, ccache and one precompiled header, each used where it is available.

include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=lld GRAFT_HAVE_LLD)
if(GRAFT_HAVE_LLD)
  add_link_options(-fuse-ld=lld)
endif()

# Only MLIR's headers, so that no edit to Graft rebuilds the precompiled one.
set(precompiled
  <mlir/Dialect/Affine/IR/AffineOps.h>
  <mlir/Dialect/Arith/IR/Arith.h>
  <mlir/Dialect/Bufferization/IR/Bufferization.h>
  <mlir/Dialect/Func/IR/FuncOps.h>
  <mlir/Dialect/GPU/IR/GPUDialect.h>
  <mlir/Dialect/Linalg/Transforms/Transforms.h>
  <mlir/Dialect/MemRef/IR/MemRef.h>
  <mlir/Dialect/SCF/IR/SCF.h>
  <mlir/Dialect/SCF/Transforms/TileUsingInterface.h>
  <mlir/Dialect/Tensor/IR/Tensor.h>
  <mlir/Dialect/Transform/IR/TransformOps.h>
  <mlir/Dialect/Vector/IR/VectorOps.h>
  <mlir/IR/Dominance.h>
  <mlir/Pass/PassManager.h>
  <llvm/Support/JSON.h>)

set(stub ${PROJECT_BINARY_DIR}/cmake/Precompiled.cpp)
file(CONFIGURE OUTPUT ${stub} CONTENT "")
add_library(GraftPrecompiled OBJECT ${stub})
target_link_libraries(GraftPrecompiled PRIVATE Graft::MLIR)
target_compile_options(GraftPrecompiled PRIVATE -fno-exceptions)
target_precompile_headers(GraftPrecompiled PRIVATE ${precompiled})
set_target_properties(GraftPrecompiled PROPERTIES POSITION_INDEPENDENT_CODE ON)
graft_match_mlir(GraftPrecompiled)
# A reinstalled system header has a new time, and often the same text.
target_compile_options(GraftPrecompiled PRIVATE
                       "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")

find_program(GRAFT_CCACHE ccache)
if(GRAFT_CCACHE)
  # The precompiled header holds its own path. ccache hashes this file in its
  # place, so that checkouts in different folders share their objects.
  file(TIMESTAMP ${LLVM_LIBRARY_DIR}/libMLIR.so mlir_built UTC)
  file(CONFIGURE
       OUTPUT ${PROJECT_BINARY_DIR}/CMakeFiles/GraftPrecompiled.dir/cmake_pch.hxx.pch.sum
       CONTENT "${precompiled} ${LLVM_PACKAGE_VERSION} ${mlir_built}\n")
  if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    # CMake would also name the header's source, by a path that ccache hashes.
    set(CMAKE_CXX_COMPILE_OPTIONS_USE_PCH -Xclang -include-pch -Xclang <PCH_FILE>)
  endif()
  set(CMAKE_CXX_COMPILER_LAUNCHER
      env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_PCH_EXTSUM=1 CCACHE_DEPEND=1
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
      ${GRAFT_CCACHE})
endif()

# Compiles a library with the precompiled header, and so with the same flags.
function(graft_use_precompiled_header target)
  target_compile_options(${target} PRIVATE -fno-exceptions)
  target_precompile_headers(${target} REUSE_FROM GraftPrecompiled)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON DEFINE_SYMBOL "")
  graft_match_mlir(${target})
endfunction()
