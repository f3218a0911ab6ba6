cmake_minimum_required(VERSION 3.25)
project(PLUGIN_NAME VERSION 0.1.0 LANGUAGES CXX)

find_package(Graft REQUIRED)

# Every .td and .cpp file in src/ is part of the plugin.
file(GLOB sources CONFIGURE_DEPENDS src/*.td src/*.cpp)
graft_add_plugin(PLUGIN_NAME SOURCES ${sources})
# Wherever the plugin is found, so are the configs beside it.
graft_install_plugin(PLUGIN_NAME CONFIGS configs)

enable_testing()
find_program(LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
add_test(NAME lit
         COMMAND ${LIT} -v ${PROJECT_SOURCE_DIR}/test
                 --path=$<TARGET_FILE_DIR:Graft::opt> --path=${LLVM_TOOLS_BINARY_DIR}
                 --param=plugin=$<TARGET_FILE:PLUGIN_NAME>)
set_tests_properties(lit PROPERTIES TIMEOUT 300)
