graft_bundle_plugin(GraftOnnx graft-onnx PROVIDES Onnx.td)

# Only ONNX's schema, as protobuf's classes: none of its checker or its inference.
find_package(Protobuf REQUIRED)
find_path(GRAFT_ONNX_HEADERS onnx/onnx-ml.pb.h REQUIRED)
find_library(GRAFT_ONNX_SCHEMA onnx_proto REQUIRED)
add_library(GraftOnnxSchema INTERFACE)
target_include_directories(GraftOnnxSchema SYSTEM INTERFACE ${GRAFT_ONNX_HEADERS})
target_link_libraries(GraftOnnxSchema INTERFACE ${GRAFT_ONNX_SCHEMA} protobuf::libprotobuf)
target_link_libraries(GraftOnnx PRIVATE GraftOnnxSchema)
