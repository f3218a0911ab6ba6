# graft_add_kernel(<name> PAYLOAD <file> CONFIG <name or file> [EMIT <kind>]
#                  [PARAMS <key=value>...] [OPTIONS <flag>...] [DEPENDS <file or target>...])
#
# Compiles a payload with graft-opt, into the target <name>. See docs/building.md.

# A relative path in a depfile starts from the current build folder.
cmake_policy(SET CMP0116 NEW)

# Makes the object file `object` into a library of the CMake type `type`.
function(_graft_add_kernel_library name type object header)
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  if("C" IN_LIST languages)
    set(language C)
  elseif("CXX" IN_LIST languages)
    set(language CXX)
  else()
    message(FATAL_ERROR "graft_add_kernel(${name}): a library needs the language C or CXX enabled")
  endif()
  add_library(${name} ${type} "${object}" "${header}")
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE ${language} PUBLIC_HEADER "${header}")
  cmake_path(GET header PARENT_PATH folder)
  target_include_directories(${name} INTERFACE "$<BUILD_INTERFACE:${folder}>")
  target_link_libraries(${name} PRIVATE m ${CMAKE_DL_LIBS})
  # Only the compiled code knows whether it uses threads, so the linker decides.
  find_library(GRAFT_GOMP_LIBRARY NAMES libgomp.so.1)
  mark_as_advanced(GRAFT_GOMP_LIBRARY)
  if(GRAFT_GOMP_LIBRARY)
    target_link_libraries(${name} PRIVATE
                          "-Wl,--push-state,--as-needed,${GRAFT_GOMP_LIBRARY},--pop-state")
  endif()
endfunction()

function(graft_add_kernel name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "PAYLOAD;CONFIG;EMIT" "PARAMS;OPTIONS;DEPENDS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "graft_add_kernel(${name}): expected PAYLOAD, CONFIG, EMIT, PARAMS, "
                        "OPTIONS or DEPENDS, found '${arg_UNPARSED_ARGUMENTS}'")
  endif()
  if(NOT DEFINED arg_PAYLOAD OR NOT DEFINED arg_CONFIG)
    message(FATAL_ERROR "graft_add_kernel(${name}) needs a PAYLOAD and a CONFIG")
  endif()
  if(NOT DEFINED arg_EMIT)
    set(defaults_rocm hsaco)
    set(defaults_vulkan spirv)
    set(arg_EMIT object)
    if(DEFINED "defaults_${arg_CONFIG}")
      set(arg_EMIT ${defaults_${arg_CONFIG}})
    endif()
  endif()
  set(kinds object shared ptx cubin fatbin hsaco spirv llvm mlir)
  set(extensions o o ptx cubin fatbin hsaco spv ll mlir)
  list(FIND kinds "${arg_EMIT}" index)
  if(index EQUAL -1)
    list(JOIN kinds ", " kinds)
    message(FATAL_ERROR "graft_add_kernel(${name}): expected EMIT to be one of ${kinds}, "
                        "found '${arg_EMIT}'")
  endif()
  list(GET extensions ${index} extension)

  cmake_path(ABSOLUTE_PATH arg_PAYLOAD NORMALIZE)
  if(arg_CONFIG MATCHES "[./]" AND NOT arg_CONFIG MATCHES "^\\$<")
    cmake_path(ABSOLUTE_PATH arg_CONFIG NORMALIZE)
    list(APPEND arg_DEPENDS "${arg_CONFIG}")
  endif()
  list(TRANSFORM arg_PARAMS PREPEND "--set=")

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.graft")
  set(output "${folder}/${name}.${extension}")
  # The depfile's target. CMake would not read the escape of a `%` in the folders above it.
  cmake_path(RELATIVE_PATH output BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}"
             OUTPUT_VARIABLE relative)
  set(kind ${arg_EMIT})
  set(beside "")
  if(extension STREQUAL "o")
    # CMake links a shared library itself, so that it has a soname and installs like any other.
    set(kind object)
    set(beside "${folder}/${name}.h")
  elseif(NOT kind MATCHES "^(llvm|mlir)$")
    set(beside "${folder}/${name}.json")
  endif()
  add_custom_command(
    OUTPUT "${output}" ${beside}
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
    COMMAND Graft::opt "${arg_PAYLOAD}" "--config=${arg_CONFIG}" ${arg_PARAMS} ${arg_OPTIONS}
            --emit=${kind} -o "${relative}" "--depfile=${output}.d"
    DEPENDS "${arg_PAYLOAD}" "$<TARGET_FILE:Graft::opt>" ${arg_DEPENDS}
    DEPFILE "${output}.d"
    COMMENT "Compiling the kernel ${name}"
    VERBATIM)

  if(arg_EMIT STREQUAL "object")
    _graft_add_kernel_library(${name} STATIC "${output}" "${beside}")
  elseif(arg_EMIT STREQUAL "shared")
    _graft_add_kernel_library(${name} SHARED "${output}" "${beside}")
  else()
    add_custom_target(${name} ALL DEPENDS "${output}")
    set_target_properties(${name} PROPERTIES GRAFT_LAUNCH_DESCRIPTION "${beside}")
  endif()
  set_target_properties(${name} PROPERTIES GRAFT_OUTPUT "${output}")
endfunction()
