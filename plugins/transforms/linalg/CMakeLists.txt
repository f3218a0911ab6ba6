# Whoever loads this library alone relies on the ops of fusion and kernels too.
graft_bundle_plugin(GraftLinalg linalg LOADS libGraftFusion.so libGraftKernels.so)
