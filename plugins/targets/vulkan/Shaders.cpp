#include "KernelWriter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace graft;
using namespace graft::vulkan;

/// If `loop` only swaps the indices that it carries, as between two tiles in
/// shared memory, each stays within the ranges that they start in.
static void boundRotatedIndices(scf::ForOp loop,
                                DenseMap<Value, ConstantIntRanges> &ranges) {
  std::optional<ConstantIntRanges> all;
  for (auto [first, next] :
       llvm::zip(loop.getInitArgs(), loop.getYieldedValues())) {
    if (!first.getType().isIndex())
      continue;
    auto found = ranges.find(first);
    if (found == ranges.end() ||
        !llvm::is_contained(loop.getRegionIterArgs(), next))
      return;
    all = all.value_or(found->second).rangeUnion(found->second);
  }
  for (auto [inside, after] :
       llvm::zip(loop.getRegionIterArgs(), loop.getResults()))
    if (inside.getType().isIndex()) {
      ranges.insert_or_assign(inside, *all);
      ranges.insert_or_assign(after, *all);
    }
}

/// Whether 32-bit indices are sure to give what 64-bit ones would.
static bool fitsNarrowIndices(gpu::GPUFuncOp kernel, Launch launch) {
  DenseMap<Value, ConstantIntRanges> ranges;
  auto get = [&](Value value) {
    auto found = ranges.find(value);
    if (found != ranges.end())
      return found->second;
    return ConstantIntRanges::maxRange(
        std::max(ConstantIntRanges::getStorageBitwidth(value.getType()), 1U));
  };
  auto setBelow = [&](Value value, std::optional<int64_t> end) {
    ranges.insert_or_assign(
        value,
        ConstantIntRanges::fromUnsigned(
            APInt(64, 0),
            APInt(64, std::max<int64_t>(end.value_or(INT32_MAX), 1) - 1)));
  };
  auto fits = [&](Value value) {
    return !getParts(value.getType()).first.isIndex() || value.use_empty() ||
           (get(value).smin().isSignedIntN(32) &&
            get(value).smax().isSignedIntN(32));
  };
  auto getGrid = [&](auto op) {
    return launch.getGrid()[static_cast<int>(op.getDimension())].getConstant();
  };
  WalkResult walk = kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
    bool isSafe = !isa<CallOpInterface>(op);
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      APInt first = get(loop.getLowerBound()).smin(),
            end = get(loop.getUpperBound()).smax();
      bool hasOverflow = false;
      APInt last = end.sadd_ov(get(loop.getStep()).smax(), hasOverflow);
      if (!hasOverflow && !loop.getUnsignedCmp())
        ranges.insert_or_assign(loop.getInductionVar(),
                                ConstantIntRanges::fromSigned(
                                    first, llvm::APIntOps::smax(first, last)));
      boundRotatedIndices(loop, ranges);
      isSafe =
          !loop.getUnsignedCmp() && (!loop.getStep().getType().isIndex() ||
                                     (!hasOverflow && last.isSignedIntN(32)));
    } else if (auto id = dyn_cast<gpu::BlockIdOp>(op)) {
      setBelow(id, getGrid(id));
    } else if (auto size = dyn_cast<gpu::GridDimOp>(op)) {
      setBelow(size, getGrid(size).value_or(INT32_MAX) + 1);
    } else if (isa<gpu::ThreadIdOp, gpu::BlockDimOp>(op)) {
      setBelow(op->getResult(0), *llvm::max_element(launch.getBlock()) + 1);
    } else if (auto choice = dyn_cast<scf::IndexSwitchOp>(op)) {
      isSafe = llvm::all_of(choice.getCases(), llvm::isInt<32>);
    } else if (auto inferred = dyn_cast<InferIntRangeInterface>(op);
               inferred && isa<arith::ArithDialect>(op->getDialect())) {
      SmallVector<ConstantIntRanges> operands =
          llvm::map_to_vector(op->getOperands(), get);
      if (ConstantIntRanges::getStorageBitwidth(op->getResult(0).getType()))
        inferred.inferResultRanges(
            operands, [&](Value value, const ConstantIntRanges &range) {
              ranges.insert_or_assign(value, range);
            });
      // These tell the widths apart, even where their results are small.
      if (getParts(op->getResult(0).getType()).first.isIndex()) {
        if (isa<arith::DivUIOp, arith::CeilDivUIOp, arith::RemUIOp,
                arith::ShRUIOp>(op))
          isSafe = operands[0].smin().isNonNegative() &&
                   operands[1].smin().isNonNegative();
        if (isa<arith::ShLIOp, arith::ShRUIOp, arith::ShRSIOp>(op))
          isSafe &= operands[1].umax().ult(32);
      }
    }
    for (Region &region : op->getRegions())
      isSafe &= llvm::all_of(region.getArguments(), fits);
    return isSafe && llvm::all_of(op->getResults(), fits)
               ? WalkResult::advance()
               : WalkResult::interrupt();
  });
  return !walk.wasInterrupted();
}

static LogicalResult checkSizes(gpu::GPUFuncOp kernel, Launch launch) {
  for (Size size : launch.getGrid())
    if (int64_t count = size.getConstant().value_or(0); count > INT32_MAX)
      return emitError(kernel.getLoc(),
                       "cannot lower this kernel to SPIR-V: expected at most ")
             << INT32_MAX << " blocks along an axis, got " << count;
  for (Operand operand : launch.getArguments())
    if (operand.isBuffer())
      if (int64_t bytes = operand.getNumBytes().getConstant().value_or(0);
          bytes > UINT32_MAX)
        return emitError(kernel.getLoc(),
                         "cannot lower this kernel to SPIR-V: Vulkan "
                         "binds buffers of less than 4 GiB, and ")
               << operand.getName() << " has " << bytes << " bytes";
  return success();
}

/// All that an entry point's code takes from its launch, besides the kernel.
static std::vector<int64_t> getSpecialization(Launch launch) {
  std::vector<int64_t> key;
  llvm::append_range(key, launch.getBlock());
  for (Size size : launch.getGrid())
    key.push_back(size.getConstant().value_or(-1));
  // Which arguments are the same buffer.
  DenseMap<std::pair<Operand::Kind, size_t>, int64_t> first;
  for (Operand operand : launch.getArguments())
    key.push_back(
        first.try_emplace({operand.getKind(), operand.getIndex()}, key.size())
            .first->second);
  return key;
}

/// A C identifier that is not among `taken`, to which it is added.
static std::string chooseName(StringRef wanted, llvm::StringSet<> &taken) {
  std::string stem = wanted.take_front(200).str();
  std::ranges::replace_if(stem, std::not_fn(llvm::isAlnum), '_');
  if (stem.empty() || llvm::isDigit(stem.front()))
    stem.insert(0, "_");
  std::string name = stem;
  for (size_t suffix = taken.size(); !taken.insert(name).second; ++suffix)
    name = stem + "_" + std::to_string(suffix);
  return name;
}

FailureOr<ShaderOptions> ShaderOptions::read(const TargetOptions &target) {
  std::string value = target.getParam("preserve_nans").value_or("1");
  if (value != "0" && value != "1")
    return target.reportError("expected 0 or 1 for preserve_nans, got '" +
                              value + "'");
  return ShaderOptions{.preservesNans = value == "1"};
}

FailureOr<Shaders> vulkan::compileShaders(SymbolTableCollection &symbols,
                                          ModuleOp module,
                                          ArrayRef<Launch> launches,
                                          const ShaderOptions &options) {
  SpirvBuilder builder(options.preservesNans);
  Shaders shaders;
  llvm::StringSet<> names;
  std::map<std::pair<Operation *, std::vector<int64_t>>, Launch> written;
  for (Launch launch : launches) {
    auto kernel =
        symbols.lookupSymbolIn<gpu::GPUFuncOp>(module, launch.getSymbol());
    if (!kernel)
      return emitError(module.getLoc(),
                       "the target 'vulkan' expected the kernel ")
             << launch.getSymbol()
             << " to be a gpu.func, as stages/gpu.yaml leaves it";
    if (failed(checkSizes(kernel, launch)))
      return failure();
    auto [first, isNew] =
        written.try_emplace({kernel, getSpecialization(launch)}, launch);
    if (!isNew) {
      Launch twin = first->second;
      launch.setName(twin.getName());
      launch.setStaticSharedBytes(twin.getStaticSharedBytes());
      shaders.interfaces[launch] = shaders.interfaces.at(twin);
      continue;
    }
    launch.setName(chooseName(launch.getSymbol().getRootReference(), names));
    Kind indexKind = fitsNarrowIndices(kernel, launch) ? Kind::U32 : Kind::U64;
    FailureOr<Interface> interface = KernelWriter(builder, kernel, indexKind)
                                         .write(launch, options.watchLoops);
    if (failed(interface))
      return failure();
    shaders.interfaces[launch] = std::move(*interface);
  }
  // A module must have an entry point, even if nothing is to be launched.
  if (launches.empty())
    builder.finishEntryPoint("unused", {1, 1, 1});
  shaders.code = builder.finish();

  static constexpr std::pair<Capability, StringRef> features[] = {
      {Capability::Float64, "shaderFloat64"},
      {Capability::Int8, "shaderInt8"},
      {Capability::Int16, "shaderInt16"},
      {Capability::Int64, "shaderInt64"},
      {Capability::StorageBuffer8BitAccess, "storageBuffer8BitAccess"},
      {Capability::StorageBuffer16BitAccess, "storageBuffer16BitAccess"}};
  for (auto [capability, feature] : features)
    if (builder.getCapabilities().contains(capability))
      shaders.features.push_back(feature);
  // Work goes on after an assertion has failed, with what it was to keep out.
  if (llvm::any_of(llvm::make_second_range(shaders.interfaces),
                   std::mem_fn(&Interface::hasStatus)))
    shaders.features.emplace_back("robustBufferAccess");
  for (unsigned width : builder.floatWidths)
    shaders.properties.emplace_back(
        width == 32 ? "shaderSignedZeroInfNanPreserveFloat32"
                    : "shaderSignedZeroInfNanPreserveFloat64");
  return shaders;
}
