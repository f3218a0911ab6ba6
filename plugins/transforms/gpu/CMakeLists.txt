graft_bundle_plugin(GraftGPU gpu)
