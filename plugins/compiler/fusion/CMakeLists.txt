graft_bundle_plugin(GraftFusion graft-fusion PART_OF linalg)
