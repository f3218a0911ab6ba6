graft_bundle_plugin(GraftCuda graft-cuda PROVIDES Cuda.td)

# The simulator's threads. Linked statically, so that the plugin needs no Boost to run.
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.74 REQUIRED COMPONENTS context)
target_link_libraries(GraftCuda PRIVATE Boost::context ${CMAKE_DL_LIBS})

# The CUDA runtime, twice: as code that graft-run calls, and as bitcode that
# graft-opt links into its outputs. LLVM's own clang writes bitcode that it reads.
find_program(GRAFT_BITCODE_CLANG clang PATHS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH REQUIRED)

set(from ${CMAKE_CURRENT_SOURCE_DIR}/Runtime)
set(to ${CMAKE_CURRENT_BINARY_DIR})
set(compile ${GRAFT_BITCODE_CLANG} -c -std=gnu23 -O2 -fPIC -fno-ident -Wall)
add_custom_command(
  OUTPUT ${to}/CudaRuntime.o ${to}/CudaRuntimeBitcode.o
  BYPRODUCTS ${to}/CudaRuntime.bc
  COMMAND ${compile} -I${CMAKE_CURRENT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/sdk/include
          -emit-llvm Runtime.c -o ${to}/CudaRuntime.bc
  COMMAND ${compile} ${to}/CudaRuntime.bc -o ${to}/CudaRuntime.o
  COMMAND ${compile} --embed-dir=${to} Bitcode.c -o ${to}/CudaRuntimeBitcode.o
  WORKING_DIRECTORY ${from}
  DEPENDS ${from}/Runtime.c ${from}/Runtime.h ${from}/Program.h ${from}/Bitcode.c
          ${PROJECT_SOURCE_DIR}/sdk/include/graft/Backend/SizeNode.h
  COMMENT "Building the CUDA runtime"
  VERBATIM)
target_sources(GraftCuda PRIVATE ${to}/CudaRuntime.o ${to}/CudaRuntimeBitcode.o)
