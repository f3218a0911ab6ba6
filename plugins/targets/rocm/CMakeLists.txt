graft_bundle_plugin(GraftRocm graft-rocm PROVIDES Rocm.td)
