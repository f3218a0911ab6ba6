# lld and ccache where they are available, one precompiled header, and unity builds.

option(GRAFT_UNITY_BUILD "Compile the sources of a folder together" ON)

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
  <mlir/Dialect/Complex/IR/Complex.h>
  <mlir/Dialect/ControlFlow/IR/ControlFlowOps.h>
  <mlir/Dialect/Func/IR/FuncOps.h>
  <mlir/Dialect/GPU/IR/GPUDialect.h>
  <mlir/Dialect/Index/IR/IndexOps.h>
  <mlir/Dialect/LLVMIR/LLVMDialect.h>
  <mlir/Dialect/Linalg/Transforms/Transforms.h>
  <mlir/Dialect/Math/IR/Math.h>
  <mlir/Dialect/MemRef/IR/MemRef.h>
  <mlir/Dialect/NVGPU/IR/NVGPUDialect.h>
  <mlir/Dialect/SCF/IR/SCF.h>
  <mlir/Dialect/SCF/Transforms/TileUsingInterface.h>
  <mlir/Dialect/Tensor/IR/Tensor.h>
  <mlir/Dialect/Transform/IR/TransformOps.h>
  <mlir/Dialect/UB/IR/UBOps.h>
  <mlir/Dialect/Vector/IR/VectorOps.h>
  <mlir/IR/Dominance.h>
  <mlir/Pass/Pass.h>
  <mlir/Pass/PassManager.h>
  <llvm/IR/IRBuilder.h>
  <llvm/Support/FileSystem.h>
  <llvm/Support/JSON.h>
  <llvm/Target/TargetMachine.h>)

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

# Compiles the sources of each folder of `target` in units of up to twelve, which then share the
# parsing and optimizing of MLIR's templates. CMake's own UNITY_BUILD names them by absolute paths,
# which would keep checkouts from sharing a ccache.
function(_graft_unite_sources target)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  set(folders "")
  foreach(source IN LISTS sources)
    set(is_apart FALSE)
    foreach(property COMPILE_DEFINITIONS COMPILE_OPTIONS GENERATED SKIP_UNITY_BUILD_INCLUSION)
      get_source_file_property(value ${source} ${property})
      if(value)
        set(is_apart TRUE)
      endif()
    endforeach()
    if(NOT is_apart)
      cmake_path(ABSOLUTE_PATH source)
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(RELATIVE_PATH folder)
      # LLVM and MLIR both have a Type, a Value and more, so those who mean LLVM's keep apart.
      file(STRINGS ${source} opens_llvm REGEX "^using namespace llvm;")
      if(opens_llvm)
        string(APPEND folder /llvm)
      endif()
      string(MAKE_C_IDENTIFIER ${target}/${folder} folder)
      list(APPEND folders ${folder})
      list(APPEND in_${folder} ${source})
    endif()
  endforeach()
  list(REMOVE_DUPLICATES folders)
  foreach(folder IN LISTS folders)
    list(LENGTH in_${folder} count)
    math(EXPR units "(${count} + 11) / 12")
    math(EXPR size "(${count} + ${units} - 1) / ${units}")
    math(EXPR last "${count} - 1")
    foreach(first RANGE 0 ${last} ${size})
      list(SUBLIST in_${folder} ${first} ${size} members)
      set_source_files_properties(${members} PROPERTIES HEADER_FILE_ONLY ON)
      set(includes "")
      foreach(member IN LISTS members)
        cmake_path(RELATIVE_PATH member BASE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
        string(APPEND includes "#include \"${member}\"\n")
      endforeach()
      set(unit ${CMAKE_CURRENT_BINARY_DIR}/${folder}_${first}.unity.cpp)
      file(CONFIGURE OUTPUT ${unit} CONTENT "${includes}")
      target_sources(${target} PRIVATE ${unit})
    endforeach()
  endforeach()
endfunction()

# Compiles a library with the precompiled header, and so with the same flags.
function(graft_use_precompiled_header target)
  target_compile_options(${target} PRIVATE -fno-exceptions)
  target_precompile_headers(${target} REUSE_FROM GraftPrecompiled)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON DEFINE_SYMBOL "")
  graft_match_mlir(${target})
  if(GRAFT_UNITY_BUILD)
    # By the end of its CMakeLists.txt, a source that has flags of its own is known.
    cmake_language(EVAL CODE "cmake_language(DEFER CALL _graft_unite_sources ${target})")
  endif()
endfunction()
