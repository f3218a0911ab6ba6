graft_bundle_plugin(GraftLowering graft-lowering
                    PASSES Passes.td REGISTER_PASSES graft::registerLoweringPasses)
