find_package(GTest REQUIRED)
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
find_program(GRAFT_LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)

# Adds a test that finds Graft's and LLVM's tools on its PATH.
function(graft_add_test name timeout)
  add_test(NAME ${name} COMMAND ${ARGN})
  set(environment
      PATH=path_list_prepend:${LLVM_TOOLS_BINARY_DIR}
      PATH=path_list_prepend:${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
      PYTHONPATH=set:${CMAKE_CURRENT_SOURCE_DIR}/support
      GRAFT_PLUGIN_PATH=unset:
      GRAFT_CONFIG_PATH=unset:)
  set_tests_properties(${name} PROPERTIES
    TIMEOUT ${timeout} SKIP_RETURN_CODE 77 ENVIRONMENT_MODIFICATION "${environment}")
endfunction()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS unit/*.cpp)
add_library(GraftUnitTests OBJECT ${sources})
target_link_libraries(GraftUnitTests PUBLIC Graft::SDK GraftManifest GTest::gtest_main)
graft_use_precompiled_header(GraftUnitTests)
add_executable(unit-tests)
target_link_libraries(unit-tests PRIVATE GraftUnitTests)
set_target_properties(unit-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
graft_add_test(unit 120 unit-tests)

add_subdirectory(toy)
add_subdirectory(onnx)

# A libcuda.so.1 that runs PTX on the simulator, whose objects it takes from the plugin.
set(simulator "$<FILTER:$<TARGET_OBJECTS:GraftCuda>,INCLUDE,GraftCuda.dir/.*Simulator>")
add_library(SimulatedDriver SHARED support/simulated_driver.cpp
            "$<FILTER:${simulator},EXCLUDE,/Simulator.cpp>")
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.74 REQUIRED COMPONENTS context)
target_include_directories(SimulatedDriver PRIVATE ${PROJECT_SOURCE_DIR}/plugins/targets/cuda)
target_link_libraries(SimulatedDriver PRIVATE Graft::MLIR Boost::context)
graft_use_precompiled_header(SimulatedDriver)
set_target_properties(SimulatedDriver PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/simulated-driver)

configure_file(lit/lit.site.cfg.py.in lit/lit.site.cfg.py @ONLY)
file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     lit/sdk lit/host lit/configs lit/plugins/*/*)
foreach(suite IN LISTS suites)
  graft_add_test(${suite} 900 ${GRAFT_LIT} -sv --timeout=180 ${CMAKE_CURRENT_BINARY_DIR}/${suite})
endforeach()

foreach(folder integration released)
  file(GLOB scripts CONFIGURE_DEPENDS ${folder}/test_*.py)
  foreach(script IN LISTS scripts)
    cmake_path(GET script STEM stem)
    string(REPLACE test_ ${folder}/ name ${stem})
    graft_add_test(${name} 900 Python3::Interpreter ${script})
  endforeach()
endforeach()

graft_add_test(vendor/cutlass 900 Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/vendor/test_cutlass.py)

set(property ${CMAKE_CURRENT_SOURCE_DIR}/property)
set(fuzz Python3::Interpreter ${property}/fuzz.py --bin ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} --seed 100)
graft_add_test(property/linalg 1500 ${fuzz} --suite linalg --cases 1408)
graft_add_test(property/loops 900 ${fuzz} --suite loops --cases 1088)
graft_add_test(property/gpu 900 ${fuzz} --suite gpu --cases 128)
graft_add_test(property/handles 600 Python3::Interpreter ${property}/handles.py)
set(graphs Python3::Interpreter ${property}/run_graphs.py --bin ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
    --jobs 1 --keep ${CMAKE_CURRENT_BINARY_DIR}/graph-failures)
graft_add_test(property/graphs/cpu 600 ${graphs} --config cpu --seeds 0:40)
graft_add_test(property/graphs/cuda 600 ${graphs} --config cuda --device sim --seeds 40:60)
graft_add_test(property/graphs/vulkan 600 ${graphs} --config vulkan --seeds 60:68)
graft_add_test(property/layers/cpu 600 ${graphs} --layers --config cpu --seeds 0:40)
graft_add_test(property/layers/cuda 600 ${graphs} --layers --config cuda --device sim --seeds 40:64)
graft_add_test(property/layers/vulkan 600 ${graphs} --layers --config vulkan --seeds 64:76)
graft_add_test(property/hopper 600 Python3::Interpreter ${property}/hopper.py --seeds 0:8)
# Each is close to the limit of registers.
graft_add_test(property/hopper/42 600 Python3::Interpreter ${property}/hopper.py --seeds 42:43)
graft_add_test(property/hopper/157 600 Python3::Interpreter ${property}/hopper.py --seeds 157:158)
graft_add_test(property/attentions 600 ${graphs} --attentions --config cuda --device sim
               --set chip=sm_90a --seeds 187:191)
# An unused result, an `scf.if` before a loop's condition, and a call within a loop.
foreach(seed 11003 11005 11053)
  math(EXPR end "${seed} + 1")
  graft_add_test(property/graphs/${seed} 600 ${graphs} --config cuda --device sim --seeds ${seed}:${end})
endforeach()
# These use every core.
set_tests_properties(property/linalg property/loops property/gpu PROPERTIES RUN_SERIAL ON)
