graft_bundle_plugin(GraftKernels graft-kernels PART_OF linalg)
