graft_bundle_plugin(GraftCpu graft-cpu PROVIDES Cpu.td)

# The runtime serves any 64-bit Linux. So it reads no header of the system, and is compiled for one
# fixed triple, which passes each of its scalars as itself; linkRuntime() drops all that names a CPU.
# The passes only tidy up: a full optimizer could turn a function of compiler-rt into a call of itself.
foreach(part BFloat CpuId Fork Guest Half Heap Hwcap Int128 OpenMP Power Profile)
  graft_embed_bitcode(GraftCpu graftCpu${part} Runtime/${part}.c LINT
                      OPTIONS --target=x86_64-linux-gnu -nostdlibinc -ffp-contract=off
                              -fno-strict-aliasing -fno-asynchronous-unwind-tables
                      PASSES "always-inline,function(sroa,simplifycfg,early-cse,simplifycfg)")
endforeach()
