#include "Gpu/Contraction/Launch.h"
#include "Gpu/Grid.h"

#include "TiledContractions.ops.inc"

using namespace mlir;
using namespace graft;
using namespace graft::gemm;

static Result<Options> readOptions(const Target &target,
                                   Instruction instruction) {
  GRAFT_TRY(GpuHardware hardware, GpuHardware::read(target));
  GRAFT_TRY(Options options, Options::read(target, hardware));
  GRAFT_TRY(options.requested, RequestedTiles::readLists(target, instruction));
  options.instruction = instruction;
  return options;
}

static Result<Contraction> matchMma(const Kernel &kernel,
                                    const GpuHardware &hardware,
                                    bool allowsTf32, const Target &target) {
  if (hardware.mmaTypes.empty())
    return target.refuse("expected mma.sync.m16n8k16 in the hardware fact "
                         "matrix_instructions");
  GRAFT_TRY(Contraction form, kernel.matchContraction(target));
  if (!fitsTensorCores(form, hardware, allowsTf32))
    return target.refuse("expected factors that are widened to f32 or i32 from "
                         "one type that mma.sync takes");
  return form;
}

Outcome ops::LaunchFmaContractionOp::applyToOne(TransformRewriter &rewriter,
                                                linalg::LinalgOp op,
                                                ResultList &results,
                                                Target &target) {
  GRAFT_TRY(Kernel kernel, findHostKernel(op, target));
  GRAFT_TRY(Options options, readOptions(target, Instruction::Fma));
  GRAFT_TRY(Contraction form, kernel.matchContraction(target));
  return launchContraction(rewriter, kernel, form, options, results, target);
}

Outcome ops::LaunchMmaContractionOp::applyToOne(TransformRewriter &rewriter,
                                                linalg::LinalgOp op,
                                                ResultList &results,
                                                Target &target) {
  GRAFT_TRY(Kernel kernel, findHostKernel(op, target));
  GRAFT_TRY(Options options, readOptions(target, Instruction::Mma));
  GRAFT_TRY(options.asyncStages, target.readNamedInt("mma_stages", {2, 8}));
  GRAFT_TRY(Contraction form,
            matchMma(kernel, options.hardware, getAllowTf32(), target));
  return launchContraction(rewriter, kernel, form, options, results, target);
}

Outcome ops::MatchMmaContractionOp::applyToOne(TransformRewriter &rewriter,
                                               linalg::LinalgOp op,
                                               ResultList &results,
                                               Target &target) {
  GRAFT_TRY(GpuHardware hardware, GpuHardware::read(target));
  GRAFT_TRY(Kernel kernel, Kernel::around(op, target));
  GRAFT_TRY(std::ignore, matchMma(kernel, hardware, getAllowTf32(), target));
  return Outcome::success();
}
