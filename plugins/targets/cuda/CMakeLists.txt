graft_bundle_plugin(GraftCuda graft-cuda PROVIDES Cuda.td)

# The simulator's threads. Linked statically, so that the plugin needs no Boost to run.
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.74 REQUIRED COMPONENTS context)
target_link_libraries(GraftCuda PRIVATE Boost::context ${CMAKE_DL_LIBS})
# The parser opens a namespace whose names LLVM has too, and the tests link all but the device.
set_source_files_properties(Simulator/Ptx.cpp Simulator/Simulator.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# The CUDA runtime, twice: as code that graft-run calls, and as bitcode that
# graft-opt links into its outputs.
graft_embed_bitcode(GraftCuda graftCudaBitcode Runtime/Runtime.c NATIVE
                    OPTIONS -I${CMAKE_CURRENT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/sdk/include)
