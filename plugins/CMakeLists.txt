# Builds the current folder as lib<target>.so. graft_add_plugin() does the work,
# as for anyone's plugin; the rest places the file and speeds up the build.
# --no-default-plugins keeps a plugin that has no ops.
function(graft_bundle_plugin target name)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "REGISTER_PASSES" "PASSES;PROVIDES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.td *.cpp)
  list(REMOVE_ITEM sources ${arg_PASSES} ${arg_PROVIDES})
  graft_add_plugin(${target} NAME ${name} SOURCES ${sources} ${ARGN})
  graft_use_precompiled_header(${target})
  set_target_properties(${target} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${GRAFT_PLUGIN_DIR}
    INSTALL_RPATH "$ORIGIN/../..;${LLVM_LIBRARY_DIR}")
  graft_install_plugin(${target})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${GRAFT_PLUGIN_DIR})
  file(CREATE_LINK ${CMAKE_CURRENT_BINARY_DIR}/${name}.md
       ${PROJECT_BINARY_DIR}/${GRAFT_PLUGIN_DIR}/${name}.md SYMBOLIC)
  set_property(GLOBAL APPEND PROPERTY GRAFT_BUNDLED_PLUGINS ${target})
  if(NOT sources MATCHES "\\.td(;|$)")
    set_property(GLOBAL APPEND PROPERTY GRAFT_PLUGINS_WITHOUT_OPS ${target})
  endif()
endfunction()

# A plugin loads before its parts, and so keeps the ops that both define.
foreach(group transforms compiler targets importers)
  file(GLOB plugins CONFIGURE_DEPENDS ${group}/*/CMakeLists.txt)
  foreach(plugin IN LISTS plugins)
    cmake_path(GET plugin PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endforeach()
