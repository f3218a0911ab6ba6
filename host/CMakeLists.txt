find_package(Boost 1.74 REQUIRED)
find_package(yaml-cpp 0.7 REQUIRED)

# The two files that call a library which throws.
set(throwing Plugins/SharedLibrary.cpp Config/Yaml.cpp)
add_library(GraftThrowing OBJECT ${throwing})
target_include_directories(GraftThrowing PRIVATE .)
target_link_libraries(GraftThrowing PUBLIC Graft::SDK Boost::headers ${CMAKE_DL_LIBS}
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

get_property(bundled GLOBAL PROPERTY GRAFT_BUNDLED_PLUGINS)
foreach(list GRAFT_BUNDLED_PLUGINS GRAFT_PLUGINS_WITHOUT_OPS)
  get_property(names GLOBAL PROPERTY ${list})
  list(JOIN names "," names)
  set_property(SOURCE Plugins/PluginSet.cpp APPEND PROPERTY COMPILE_DEFINITIONS ${list}="${names}")
endforeach()
set_source_files_properties(Driver/Opt.cpp Tune/Trials.cpp PROPERTIES
                            COMPILE_DEFINITIONS GRAFT_VERSION="${PROJECT_VERSION}")

foreach(tool graft-opt graft-run graft-tune graft-lsp-server graft-new-plugin)
  add_executable(${tool} tools/${tool}.cpp)
  target_link_libraries(${tool} PRIVATE GraftHost)
  # The loader searches in this order, and these two have most of the symbols it wants.
  target_link_options(${tool} PRIVATE $<TARGET_FILE:MLIR> $<TARGET_FILE:LLVM> LINKER:--as-needed)
  graft_match_mlir(${tool})
  install(TARGETS ${tool} RUNTIME DESTINATION bin)
endforeach()
add_dependencies(graft-opt ${bundled})

graft_ship_directory(${PROJECT_SOURCE_DIR}/configs share/graft/configs)
graft_ship_directory(${CMAKE_CURRENT_SOURCE_DIR}/Trace/page share/graft/report)

# The JSON Schema of configs, for editors.
set(schema ${PROJECT_SOURCE_DIR}/configs/config.schema.json)
configure_file(${schema} ${PROJECT_BINARY_DIR}/share/graft/config.schema.json COPYONLY)
install(FILES ${schema} DESTINATION share/graft)
