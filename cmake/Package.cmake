# What `./dev package` makes: a .deb that installs under /usr, and a tarball.

install(FILES README.md LICENSE DESTINATION share/doc/graft)
install(DIRECTORY docs examples DESTINATION share/doc/graft
        PATTERN build EXCLUDE PATTERN __pycache__ EXCLUDE)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME graft)
set(CPACK_PACKAGE_CONTACT "The Graft maintainers")
set(CPACK_PACKAGE_FILE_NAME graft-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "libmlir-22, libllvm22, lld-22, libyaml-cpp0.7, libonnx1, libprotobuf32, libgomp1, libstdc++6, libc6")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "rocm-device-libs, libvulkan1")
# What the Python package and a plugin's author need.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
    "python3-numpy, libmlir-22-dev, mlir-22-tools, llvm-22-dev, llvm-22-tools, libzstd-dev, cmake, make, g++")
include(CPack)
