# graft_add_kernel(<name> PAYLOAD <file> CONFIG <name or file> [EMIT <kind>] [EXTENSION <text>]
#                  [PARAMS <key=value>...] [OPTIONS <flag>...] [DEPENDS <file or target>...])
#
# Compiles a payload with graft-opt, into the target <name>. See docs/building.md.

# A relative path in a depfile starts from the current build folder.
cmake_policy(SET CMP0116 NEW)

# Makes the object file `object` into a library of the CMake type `type`. `flags` is the
# response file that links the shared libraries of the config.
function(_graft_add_kernel_library name type object header flags)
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
  if(type STREQUAL "STATIC")
    target_link_options(${name} INTERFACE "$<BUILD_INTERFACE:@${flags}>")
  else()
    target_link_options(${name} PRIVATE "@${flags}")
  endif()
  # Only the compiled code knows whether it uses threads, so the linker decides.
  find_library(GRAFT_GOMP_LIBRARY NAMES libgomp.so.1)
  mark_as_advanced(GRAFT_GOMP_LIBRARY)
  if(GRAFT_GOMP_LIBRARY)
    target_link_libraries(${name} PRIVATE
                          "-Wl,--push-state,--as-needed,${GRAFT_GOMP_LIBRARY},--pop-state")
  endif()
endfunction()

function(graft_add_kernel name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "PAYLOAD;CONFIG;EMIT;EXTENSION"
                        "PARAMS;OPTIONS;DEPENDS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "graft_add_kernel(${name}): expected PAYLOAD, CONFIG, EMIT, EXTENSION, "
                        "PARAMS, OPTIONS or DEPENDS, found '${arg_UNPARSED_ARGUMENTS}'")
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
  # graft-opt checks the kind, since the plugin that has it may not be built yet.
  set(extensions_object o)
  set(extensions_shared o)
  set(extensions_spirv spv)
  set(extensions_llvm ll)
  set(extensions_asm s)
  set(extension "${arg_EMIT}")
  if(DEFINED arg_EXTENSION)
    if(arg_EMIT MATCHES "^(object|shared)$")
      message(FATAL_ERROR "graft_add_kernel(${name}): a library takes no EXTENSION")
    endif()
    string(REGEX REPLACE "^\\." "" extension "${arg_EXTENSION}")
  elseif(DEFINED "extensions_${arg_EMIT}")
    set(extension ${extensions_${arg_EMIT}})
  endif()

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
  set(header "${folder}/${name}.h")
  set(description "${folder}/${name}.json")
  set(flags "${folder}/${name}.link")
  # What is known to be written beside the output.
  set(beside "")
  if(kind MATCHES "^(object|shared)$")
    # CMake links a shared library itself, so that it has a soname and installs like any other.
    set(kind object)
    set(beside "${header}" "${flags}")
    list(APPEND arg_OPTIONS "--link-flags=${flags}")
  elseif(kind MATCHES "^(ptx|cubin|fatbin|hsaco|spirv)$")
    set(beside "${description}")
    set(header "")
  elseif(kind MATCHES "^(llvm|mlir|asm)$")
    set(header "")
    set(description "")
  endif()
  set(weights "")
  if("--external-weights" IN_LIST arg_OPTIONS)
    set(weights "${folder}/${name}.weights.safetensors")
    list(APPEND beside "${weights}")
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
    _graft_add_kernel_library(${name} STATIC "${output}" "${header}" "${flags}")
  elseif(arg_EMIT STREQUAL "shared")
    _graft_add_kernel_library(${name} SHARED "${output}" "${header}" "${flags}")
    if(weights)
      add_custom_command(
        TARGET ${name} POST_BUILD
        COMMAND "${CMAKE_COMMAND}" -E create_symlink "${weights}"
                "$<TARGET_FILE_DIR:${name}>/${name}.weights.safetensors"
        VERBATIM)
    endif()
  else()
    add_custom_target(${name} ALL DEPENDS "${output}")
    set_target_properties(${name} PROPERTIES GRAFT_LAUNCH_DESCRIPTION "${description}")
  endif()
  set_target_properties(${name} PROPERTIES GRAFT_OUTPUT "${output}" GRAFT_HEADER "${header}"
                                           GRAFT_WEIGHTS "${weights}")
endfunction()
