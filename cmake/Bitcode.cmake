# Runtimes in C, which a target links as LLVM bitcode into the code that it emits.

# LLVM's own tools write bitcode that its libraries read.
find_program(GRAFT_BITCODE_CLANG clang PATHS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH REQUIRED)
find_program(GRAFT_BITCODE_OPT opt PATHS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH REQUIRED)

# graft_embed_bitcode(<target> <symbol> <file.c>
#                     [OPTIONS <flag>...] [PASSES <pipeline>] [NATIVE] [LINT])
#
# Gives <target> the file's bitcode, as the C symbols <symbol> and <symbol>Size.
# PASSES take the place of -O2's. NATIVE also links the file's machine code.
# LINT shows the file to clang-tidy.
function(graft_embed_bitcode target symbol source)
  cmake_parse_arguments(PARSE_ARGV 3 arg "NATIVE;LINT" "PASSES" "OPTIONS")
  cmake_path(ABSOLUTE_PATH source)
  set(out ${CMAKE_CURRENT_BINARY_DIR}/${symbol})
  set(flags -std=gnu23 -O2 -fPIC -fno-ident -Wall -Wextra)
  if(CMAKE_COMPILE_WARNING_AS_ERROR)
    list(APPEND flags -Werror)
  endif()
  set(compile ${GRAFT_BITCODE_CLANG} -c ${flags})

  set(unoptimized "")
  set(optimize "")
  if(arg_PASSES)
    set(unoptimized -Xclang -disable-llvm-passes)
    set(optimize COMMAND ${GRAFT_BITCODE_OPT} -passes=${arg_PASSES} ${out}.bc -o ${out}.bc)
  endif()
  # The bitcode holds the name of its source, which must not depend on the checkout.
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET source FILENAME name)
  add_custom_command(
    OUTPUT ${out}.bc
    COMMAND ${compile} ${arg_OPTIONS} ${unoptimized} -emit-llvm ${name} -o ${out}.bc
    ${optimize}
    COMMAND ${GRAFT_BITCODE_CLANG} ${flags} ${arg_OPTIONS} -MM ${source} -MQ ${out}.bc -MF ${out}.d
    WORKING_DIRECTORY ${folder}
    DEPENDS ${source}
    DEPFILE ${out}.d
    COMMENT "Compiling ${name} to bitcode"
    VERBATIM)

  file(CONFIGURE OUTPUT ${out}.c CONTENT [[
alignas(4) const unsigned char ${symbol}[] = {
#embed "${symbol}.bc"
};
const __SIZE_TYPE__ ${symbol}Size = sizeof ${symbol};
]])
  add_custom_command(OUTPUT ${out}.o COMMAND ${compile} ${out}.c -o ${out}.o
                     DEPENDS ${out}.c ${out}.bc VERBATIM)
  target_sources(${target} PRIVATE ${out}.o)
  if(arg_NATIVE)
    add_custom_command(OUTPUT ${out}.native.o COMMAND ${compile} ${out}.bc -o ${out}.native.o
                       DEPENDS ${out}.bc VERBATIM)
    target_sources(${target} PRIVATE ${out}.native.o)
  endif()

  # Editors and clang-tidy know only the files that CMake itself compiles.
  if(arg_LINT AND CMAKE_EXPORT_COMPILE_COMMANDS AND CMAKE_C_COMPILER_ID STREQUAL Clang
     AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL LLVM_VERSION_MAJOR)
    add_library(${symbol}Lint OBJECT ${source})
    target_compile_options(${symbol}Lint PRIVATE ${flags} ${arg_OPTIONS} -O0 -emit-llvm)
  endif()
endfunction()
