graft_bundle_plugin(GraftTest test)
