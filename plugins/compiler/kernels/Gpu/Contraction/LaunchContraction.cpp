#include "Gpu/Contraction/Launch.h"
#include "Gpu/Grid.h"
#include "graft/Hardware.h"

#include "LaunchContraction.ops.inc"

using namespace mlir;
using namespace graft;
using namespace graft::gemm;

/// The facts of the op's `chip`. Those of the module do not count, since a
/// pipeline that names no chip may not lower the ops of tensor cores.
static DictionaryAttr describeChip(const Target &target) {
  OpFoldResult source = target.findNamed("chip");
  auto chip = dyn_cast_if_present<Attribute>(source);
  if (auto param = dyn_cast_if_present<Value>(source)) {
    ArrayRef<Attribute> all = target.getState().getParams(param);
    if (all.size() == 1 || target.getIndex() < all.size())
      chip = all[all.size() == 1 ? 0 : target.getIndex()];
  }
  Builder builder(target.getOp());
  NamedAttrList facts;
  if (auto text = dyn_cast_if_present<StringAttr>(chip))
    describeNvidiaGpus(text, builder, facts);
  return facts.getDictionary(builder.getContext());
}

Outcome ops::LaunchContractionOp::applyToOne(TransformRewriter &rewriter,
                                             linalg::LinalgOp op,
                                             ResultList &results,
                                             Target &target) {
  GRAFT_TRY(Kernel kernel, findHostKernel(op, target));
  GRAFT_TRY(RequestedTiles fma,
            RequestedTiles::readNumbers(target, Instruction::Fma));
  if (getUnsetSizes() &&
      getUnsetSizes()->equals({fma.block[0], fma.block[1], fma.slabDepth,
                               fma.part[0], fma.part[1]}))
    fma = {};
  GRAFT_TRY(RequestedTiles mma,
            RequestedTiles::readNumbers(target, Instruction::Mma));
  GRAFT_TRY(GpuHardware hardware,
            GpuHardware::read(target, describeChip(target)));
  GRAFT_TRY(Options options, Options::read(target, hardware));
  GRAFT_TRY(options.asyncStages, target.readNamedInt("mma_stages", {2, 8}));
  GRAFT_TRY(options.minTiles, target.readNamedInt("min_tiles", {1, INT32_MAX}));
  GRAFT_TRY(int64_t tensorCores, target.readNamedInt("tensor_cores", {0, 1}));
  GRAFT_TRY(Contraction form, kernel.matchContraction(target));

  bool usesMma = tensorCores != 0 && fitsTensorCores(form, hardware);
  options.instruction = usesMma ? Instruction::Mma : Instruction::Fma;
  options.requested = usesMma ? mma : fma;
  return launchContraction(rewriter, kernel, form, options, results, target);
}
