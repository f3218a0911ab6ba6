graft_bundle_plugin(GraftCpu graft-cpu PROVIDES Cpu.td)
