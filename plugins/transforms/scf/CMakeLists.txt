graft_bundle_plugin(GraftSCF scf)
