graft_ship_directory(${CMAKE_CURRENT_SOURCE_DIR}/graft lib/graft/python/graft)

# Under /usr, this puts the package on the path of Debian's Python.
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/graft.pth "../../graft/python\n")
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/graft.pth DESTINATION lib/python3/dist-packages)
