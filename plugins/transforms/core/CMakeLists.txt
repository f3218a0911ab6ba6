graft_bundle_plugin(GraftCore core PASSES Passes.td REGISTER_PASSES graft::registerCorePasses)
