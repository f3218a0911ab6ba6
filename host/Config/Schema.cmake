# The JSON Schema of configs, for editors.
configure_file(${CMAKE_CURRENT_LIST_DIR}/config.schema.json
               ${PROJECT_BINARY_DIR}/share/graft/config.schema.json COPYONLY)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/config.schema.json DESTINATION share/graft)
