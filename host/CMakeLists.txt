find_package(Boost 1.74 REQUIRED)
find_package(yaml-cpp 0.7 REQUIRED)

# The two files that call a library which throws.
set(throwing Plugins/SharedLibrary.cpp Config/Yaml.cpp)
add_library(GraftThrowing OBJECT ${throwing})
target_include_directories(GraftThrowing PRIVATE .)
target_link_libraries(GraftThrowing PUBLIC Graft::MLIR Boost::headers ${CMAKE_DL_LIBS}
                      $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)
target_compile_definitions(GraftThrowing PRIVATE BOOST_DLL_USE_STD_FS)
graft_match_mlir(GraftThrowing)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(FILTER sources EXCLUDE REGEX ^tools/)
list(REMOVE_ITEM sources ${throwing})
add_library(GraftHost STATIC ${sources})
target_include_directories(GraftHost PUBLIC .)
target_link_libraries(GraftHost PUBLIC Graft::SDK GraftManifest
                      PRIVATE GraftThrowing $<TARGET_FILE:MLIRTestTransformDialect>)
graft_use_precompiled_header(GraftHost)

# A part that needs more than its .cpp files says so in a .cmake file in its folder.
file(GLOB_RECURSE parts CONFIGURE_DEPENDS *.cmake)
foreach(part IN LISTS parts)
  include(${part})
endforeach()

get_property(bundled GLOBAL PROPERTY GRAFT_BUNDLED_PLUGINS)
list(JOIN bundled "," bundled_names)
set_source_files_properties(Plugins/PluginSet.cpp PROPERTIES
                            COMPILE_DEFINITIONS GRAFT_BUNDLED_PLUGINS="${bundled_names}")
set_source_files_properties(Driver/Opt.cpp Tune/Trials.cpp PROPERTIES
                            COMPILE_DEFINITIONS GRAFT_VERSION="${PROJECT_VERSION}")

foreach(tool graft-opt graft-run graft-tune graft-lsp-server graft-new-plugin)
  add_executable(${tool} tools/${tool}.cpp)
  target_link_libraries(${tool} PRIVATE GraftHost)
  target_link_options(${tool} PRIVATE LINKER:--as-needed)
  graft_match_mlir(${tool})
  install(TARGETS ${tool} RUNTIME DESTINATION bin)
endforeach()
add_dependencies(graft-opt ${bundled})

graft_ship_directory(${PROJECT_SOURCE_DIR}/configs share/graft/configs)
graft_ship_directory(${CMAKE_CURRENT_SOURCE_DIR}/Seeing/page share/graft/report)
