# Builds the folder `name` as lib<target>.so. graft_add_plugin() does the work,
# as for anyone's plugin; the rest places the file and speeds up the build.
function(graft_bundle_plugin target name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.td *.cpp)
  graft_add_plugin(${target} NAME ${name} SOURCES ${sources} ${ARGN})
  graft_use_precompiled_header(${target})
  set_target_properties(${target} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${GRAFT_PLUGIN_DIR}
    INSTALL_RPATH "$ORIGIN/../..;${LLVM_LIBRARY_DIR}")
  install(TARGETS ${target} LIBRARY DESTINATION ${GRAFT_PLUGIN_DIR})
  set_property(GLOBAL APPEND PROPERTY GRAFT_BUNDLED_PLUGINS ${target})
endfunction()

file(GLOB plugins CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(plugin IN LISTS plugins)
  cmake_path(GET plugin PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
