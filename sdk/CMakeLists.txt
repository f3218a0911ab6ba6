# Reads manifests, for the SDK and the host alike. It is no part of the ABI.
add_library(GraftManifest STATIC manifest/Manifest.cpp)
target_include_directories(GraftManifest PUBLIC manifest PRIVATE include)
target_link_libraries(GraftManifest PUBLIC Graft::MLIR)
graft_use_precompiled_header(GraftManifest)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS lib/*.cpp)
add_library(GraftSDK SHARED ${sources})
add_library(Graft::SDK ALIAS GraftSDK)
target_include_directories(GraftSDK PUBLIC include)
target_link_libraries(GraftSDK PUBLIC Graft::MLIR PRIVATE GraftManifest ${CMAKE_DL_LIBS})
graft_use_precompiled_header(GraftSDK)
set_source_files_properties(lib/Backend/Link.cpp PROPERTIES COMPILE_DEFINITIONS
  "GRAFT_LLVM_TOOLS=\"${LLVM_TOOLS_BINARY_DIR}\";GRAFT_LLVM_MAJOR=\"${LLVM_VERSION_MAJOR}\"")
# It serves any 64-bit Linux, as the runtime of the target `cpu` does.
graft_embed_bitcode(GraftSDK graftWeightsBitcode lib/Runtime/Weights.c LINT
                    OPTIONS --target=x86_64-linux-gnu -nostdlibinc -fno-builtin
                            -fno-asynchronous-unwind-tables
                    PASSES "function(sroa,simplifycfg)")
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/abi/exports.map)
target_link_options(GraftSDK PRIVATE LINKER:-z,defs LINKER:-z,nodelete LINKER:--exclude-libs,ALL
                    "LINKER:--version-script=${exports}")
set_target_properties(GraftSDK PROPERTIES
  SOVERSION 1
  LINK_DEPENDS ${exports}
  INSTALL_RPATH ${LLVM_LIBRARY_DIR}
  GRAFT_TABLEGEN_INCLUDE_DIR ${CMAKE_CURRENT_SOURCE_DIR}/include)

file(GLOB sources CONFIGURE_DEPENDS tblgen/*.cpp)
add_executable(graft-tblgen ${sources})
add_executable(Graft::tblgen ALIAS graft-tblgen)
target_include_directories(graft-tblgen PRIVATE include)
target_link_libraries(graft-tblgen PRIVATE $<TARGET_FILE:LLVMTableGen> $<TARGET_FILE:LLVM>)
target_include_directories(graft-tblgen SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_compile_options(graft-tblgen PRIVATE -fno-exceptions)
graft_match_mlir(graft-tblgen)

include(CMakePackageConfigHelpers)
set(package lib/cmake/Graft)
configure_file(cmake/GraftConfig.cmake.in ${PROJECT_BINARY_DIR}/${package}/GraftConfig.cmake @ONLY)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/${package}/GraftConfigVersion.cmake
                                 COMPATIBILITY AnyNewerVersion)
foreach(file GraftAddKernel.cmake GraftAddPlugin.cmake GraftFindMLIR.cmake plugin.map)
  configure_file(cmake/${file} ${PROJECT_BINARY_DIR}/${package}/${file} COPYONLY)
endforeach()

install(TARGETS GraftSDK graft-tblgen LIBRARY DESTINATION lib RUNTIME DESTINATION bin)
install(DIRECTORY ${PROJECT_BINARY_DIR}/${package}/ DESTINATION ${package})
graft_ship_directory(${CMAKE_CURRENT_SOURCE_DIR}/include/graft include/graft)
graft_ship_directory(${CMAKE_CURRENT_SOURCE_DIR}/template share/graft/template)
add_subdirectory(python)
