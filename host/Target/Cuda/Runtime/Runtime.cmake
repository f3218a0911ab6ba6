# The CUDA runtime, twice: as code that graft-run calls, and as bitcode that
# graft-opt links into its outputs. LLVM's own clang writes bitcode that it reads.
find_program(GRAFT_BITCODE_CLANG clang PATHS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH REQUIRED)

set(from ${CMAKE_CURRENT_LIST_DIR})
set(to ${CMAKE_CURRENT_BINARY_DIR})
set(compile ${GRAFT_BITCODE_CLANG} -c -std=gnu23 -O2 -fPIC -fno-ident -Wall)
add_custom_command(
  OUTPUT ${to}/CudaRuntime.o ${to}/CudaRuntimeBitcode.o
  BYPRODUCTS ${to}/CudaRuntime.bc
  COMMAND ${compile} -I${CMAKE_CURRENT_SOURCE_DIR} -emit-llvm Runtime.c -o ${to}/CudaRuntime.bc
  COMMAND ${compile} ${to}/CudaRuntime.bc -o ${to}/CudaRuntime.o
  COMMAND ${compile} --embed-dir=${to} Bitcode.c -o ${to}/CudaRuntimeBitcode.o
  WORKING_DIRECTORY ${from}
  DEPENDS ${from}/Runtime.c ${from}/Runtime.h ${from}/Program.h ${from}/Bitcode.c
          ${from}/../../SizeNode.h
  COMMENT "Building the CUDA runtime"
  VERBATIM)
target_sources(GraftHost PRIVATE ${to}/CudaRuntime.o ${to}/CudaRuntimeBitcode.o)
