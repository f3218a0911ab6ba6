graft_bundle_plugin(GraftLowering graft-lowering
                    PASSES Passes.td Reference/Reference.td
                    REGISTER_PASSES graft::registerLoweringPasses)
