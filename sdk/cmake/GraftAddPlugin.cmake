# graft_add_plugin(<target>
#                  SOURCES <file.td | file.cpp>...
#                  [PASSES <file.td>...] [PROVIDES <file.td>...]
#                  [NAME <name>] [VERSION <version>]
#                  [REGISTER <function>] [REGISTER_PASSES <function>]
#                  [LOADS <file.so>...] [PART_OF <name>])
#
# Builds lib<target>.so, which loads in graft-opt and in stock mlir-opt, and
# writes its reference to <name>.md. The arguments are in docs/sdk.md.

function(graft_add_plugin target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NAME;VERSION;REGISTER;REGISTER_PASSES;PART_OF"
                        "SOURCES;PASSES;PROVIDES;LOADS")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_SOURCES)
    message(FATAL_ERROR "graft_add_plugin(${target}): expected SOURCES followed by .td and "
                        ".cpp files, got '${arg_UNPARSED_ARGUMENTS}'")
  endif()
  if(NOT arg_NAME)
    set(arg_NAME ${target})
  endif()
  if(NOT DEFINED arg_VERSION)
    set(arg_VERSION "${PROJECT_VERSION}")
  endif()

  set(out ${CMAKE_CURRENT_BINARY_DIR}/${target}.generated)
  get_target_property(sdk_includes Graft::SDK GRAFT_TABLEGEN_INCLUDE_DIR)
  set(includes ${CMAKE_CURRENT_SOURCE_DIR} ${sdk_includes} ${MLIR_INCLUDE_DIRS})
  list(TRANSFORM includes PREPEND -I)
  file(MAKE_DIRECTORY ${out})

  set(sources "")
  set(descriptions "")
  set(stems "")
  foreach(file IN LISTS arg_SOURCES arg_PASSES arg_PROVIDES)
    if(NOT file MATCHES "\\.td$")
      list(APPEND sources ${file})
      continue()
    endif()
    set(given ${file})
    cmake_path(ABSOLUTE_PATH file)
    cmake_path(GET file STEM stem)
    if(stem IN_LIST stems)
      message(FATAL_ERROR "graft_add_plugin(${target}): two files are named ${stem}.td")
    endif()
    list(APPEND stems ${stem})
    if(given IN_LIST arg_PASSES)
      _graft_tablegen(mlir-tblgen -gen-pass-decls ${stem}.h.inc)
      _graft_tablegen(Graft::tblgen -gen-pass-description ${stem}.json)
    elseif(given IN_LIST arg_PROVIDES)
      _graft_tablegen(Graft::tblgen -gen-factories ${stem}.h.inc)
      _graft_tablegen(Graft::tblgen -gen-provided-description ${stem}.json)
    else()
      _graft_tablegen(mlir-tblgen -gen-op-decls ${stem}.h.inc)
      _graft_tablegen(mlir-tblgen -gen-op-defs ${stem}.cpp.inc)
      _graft_tablegen(Graft::tblgen -gen-ops ${stem}.ops.inc)
      _graft_tablegen(Graft::tblgen -gen-description ${stem}.json)
      list(APPEND sources ${out}/${stem}.cpp.inc ${out}/${stem}.ops.inc)
    endif()
    list(APPEND sources ${out}/${stem}.h.inc)
    list(APPEND descriptions ${out}/${stem}.json)
  endforeach()

  list(TRANSFORM arg_LOADS PREPEND --loads=)
  add_custom_command(
    OUTPUT ${out}/Entry.cpp ${CMAKE_CURRENT_BINARY_DIR}/${arg_NAME}.md
    COMMAND Graft::tblgen plugin ${descriptions} --name=${arg_NAME} --plugin-version=${arg_VERSION}
            "--compiler=${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}"
            --mlir=${LLVM_PACKAGE_VERSION}
            --register=${arg_REGISTER} --register-passes=${arg_REGISTER_PASSES}
            ${arg_LOADS} --part-of=${arg_PART_OF}
            --entry=${out}/Entry.cpp --docs=${CMAKE_CURRENT_BINARY_DIR}/${arg_NAME}.md
    DEPENDS Graft::tblgen ${descriptions}
    COMMENT "Generating the entry points and reference of ${arg_NAME}"
    VERBATIM)
  set_source_files_properties(${out}/Entry.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

  add_library(${target} MODULE ${sources} ${out}/Entry.cpp)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_include_directories(${target} SYSTEM PRIVATE ${out})
  target_link_libraries(${target} PRIVATE Graft::SDK)
  graft_match_mlir(${target})
  # Only the entry points are exported, so two plugins may use the same C++
  # names. Contexts keep pointers into a plugin, so it is never unloaded.
  set(exports ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin.map)
  target_link_options(${target} PRIVATE
                      LINKER:-z,defs LINKER:-z,nodelete "LINKER:--version-script=${exports}")
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${exports} INSTALL_RPATH_USE_LINK_PATH ON
                        GRAFT_REFERENCE ${CMAKE_CURRENT_BINARY_DIR}/${arg_NAME}.md)
endfunction()

# graft_install_plugin(<target> [CONFIGS <folder>])
#
# Installs a plugin where a Graft of the same prefix finds it, with its reference
# and its configs. The build tree gets the configs beside the plugin too.
function(graft_install_plugin target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "CONFIGS" "")
  if(arg_UNPARSED_ARGUMENTS OR arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "graft_install_plugin(${target}): expected CONFIGS and a folder, got '${ARGN}'")
  endif()
  set(plugins lib/graft/plugins)
  install(TARGETS ${target} LIBRARY DESTINATION ${plugins})
  install(FILES $<TARGET_PROPERTY:${target},GRAFT_REFERENCE> DESTINATION ${plugins})
  if(NOT DEFINED arg_CONFIGS)
    return()
  endif()
  cmake_path(ABSOLUTE_PATH arg_CONFIGS)
  if(NOT IS_DIRECTORY ${arg_CONFIGS})
    message(FATAL_ERROR "graft_install_plugin(${target}): '${arg_CONFIGS}' is no folder")
  endif()
  install(DIRECTORY ${arg_CONFIGS}/ DESTINATION ${plugins}/configs)
  add_custom_target(${target}-configs ALL
    COMMAND ${CMAKE_COMMAND} -E copy_directory ${arg_CONFIGS} $<TARGET_FILE_DIR:${target}>/configs
    COMMENT "Copying the configs of ${target}"
    VERBATIM)
endfunction()

# Runs one TableGen backend on the caller's `file`, writing into its `out`.
function(_graft_tablegen tool backend output)
  add_custom_command(
    OUTPUT ${out}/${output}
    COMMAND ${tool} ${backend} ${includes} ${file} --write-if-changed
            -o ${out}/${output} -d ${out}/${output}.d
    DEPENDS ${tool} ${file}
    DEPFILE ${out}/${output}.d
    COMMENT "Generating ${output}"
    VERBATIM)
endfunction()
