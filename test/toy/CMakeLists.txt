# Built as anyone's plugin is, and kept out of Graft's own folder.
graft_add_plugin(toy SOURCES Toy.cpp PROVIDES Toy.td)
graft_use_precompiled_header(toy)
set_target_properties(toy PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
