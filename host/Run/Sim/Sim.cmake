# Linked statically, so that the installed tools need no Boost to run.
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.74 REQUIRED COMPONENTS context)
target_link_libraries(GraftHost PRIVATE Boost::context)
