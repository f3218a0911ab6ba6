find_package(Boost 1.74 REQUIRED)
find_package(yaml-cpp 0.7 REQUIRED)

# The two files that call a library which throws.
add_library(GraftThrowing OBJECT Plugins/SharedLibrary.cpp Config/Yaml.cpp)
target_include_directories(GraftThrowing PRIVATE .)
target_link_libraries(GraftThrowing PUBLIC Graft::MLIR Boost::headers ${CMAKE_DL_LIBS}
                      $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)
target_compile_definitions(GraftThrowing PRIVATE BOOST_DLL_USE_STD_FS)
graft_match_mlir(GraftThrowing)

add_library(GraftHost STATIC
  Config/Config.cpp
  Config/Params.cpp
  Config/Print.cpp
  Config/Reader.cpp
  Driver/Arguments.cpp
  Driver/Environment.cpp
  Driver/LanguageServer.cpp
  Driver/NewPlugin.cpp
  Driver/Opt.cpp
  Driver/VerifyOnce.cpp
  Pipeline/BufferSignature.cpp
  Pipeline/Stages.cpp
  Plugins/Activation.cpp
  Plugins/OpProbe.cpp
  Plugins/PluginFile.cpp
  Plugins/PluginSet.cpp
  Seeing/Journal.cpp
  Seeing/Observer.cpp
  Seeing/Reproducer.cpp
  Seeing/Snapshot.cpp
  Seeing/TextDiff.cpp
  Support/Files.cpp
  Target/CudaToolkit.cpp
  Target/Emit.cpp
  Target/LaunchDescription.cpp
  Target/Launches.cpp
  Target/Nvptx.cpp)
target_include_directories(GraftHost PUBLIC .)
target_link_libraries(GraftHost PUBLIC Graft::SDK GraftManifest
                      PRIVATE GraftThrowing $<TARGET_FILE:MLIRTestTransformDialect>)
graft_use_precompiled_header(GraftHost)

get_property(bundled GLOBAL PROPERTY GRAFT_BUNDLED_PLUGINS)
list(JOIN bundled "," bundled_names)
set_source_files_properties(Plugins/PluginSet.cpp PROPERTIES
                            COMPILE_DEFINITIONS GRAFT_BUNDLED_PLUGINS="${bundled_names}")
set_source_files_properties(Driver/Opt.cpp PROPERTIES
                            COMPILE_DEFINITIONS GRAFT_VERSION="${PROJECT_VERSION}")

foreach(tool graft-opt graft-lsp-server graft-new-plugin)
  add_executable(${tool} tools/${tool}.cpp)
  target_link_libraries(${tool} PRIVATE GraftHost)
  target_link_options(${tool} PRIVATE LINKER:--as-needed)
  graft_match_mlir(${tool})
  install(TARGETS ${tool} RUNTIME DESTINATION bin)
endforeach()
add_dependencies(graft-opt ${bundled})

graft_ship_directory(${PROJECT_SOURCE_DIR}/configs share/graft/configs)
graft_ship_directory(${CMAKE_CURRENT_SOURCE_DIR}/Seeing/page share/graft/report)
