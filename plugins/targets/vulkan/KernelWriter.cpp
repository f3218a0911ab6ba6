#include "KernelWriter.h"

#include "Legalize/Legalize.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Support/DebugStringHelper.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace graft;
using namespace graft::vulkan;
using enum spirv::Opcode;

std::pair<Type, int64_t> vulkan::getParts(Type type) {
  if (auto complex = dyn_cast<ComplexType>(type))
    return {complex.getElementType(), 2};
  if (auto vector = dyn_cast<VectorType>(type); vector && !vector.isScalable())
    return {vector.getElementType(), vector.getNumElements()};
  return {type, 1};
}

void KernelWriter::refuse(Operation *op, const Twine &reason) {
  if (!std::exchange(hasFailed, true))
    emitError(op->getLoc(), "cannot lower '")
        << op->getName() << "' to SPIR-V: " << reason;
}

void KernelWriter::checkTypes(Operation *op, TypeRange types) {
  for (Type type : types) {
    auto buffer = dyn_cast<MemRefType>(type);
    if (!Numbers::isSupported(
            getParts(buffer ? buffer.getElementType() : type).first))
      refuse(op, "expected integers of up to 64 bits, or floats that "
                 "docs/vulkan.md lists; got '" +
                     debugString(type) + "'");
    else if (buffer && isa<scf::SCFDialect, arith::ArithDialect, ub::UBDialect>(
                           op->getDialect()))
      refuse(op, "a shader cannot choose between buffers as it runs");
  }
}

Scalars KernelWriter::get(ValueRange range) const {
  Scalars all;
  for (Value value : range)
    all.append(values.at(value));
  return all;
}

Scalar KernelWriter::getIndex(OpFoldResult index) const {
  if (std::optional<int64_t> constant = getConstantIntValue(index))
    return builder.getU32(*constant);
  return getScalar(cast<Value>(index)).resize(Kind::U32);
}

Scalars KernelWriter::getZeros(TypeRange types) const {
  Scalars zeros;
  for (auto [type, count] : llvm::map_range(types, getParts))
    zeros.append(count, builder.getConstant(numbers.getKind(type), 0));
  return zeros;
}

Scalars KernelWriter::getConstant(Attribute constant) const {
  Scalars all;
  if (auto parts = dyn_cast<ArrayAttr>(constant))
    for (Attribute part : parts)
      all.append(getConstant(part));
  else if (auto dense = dyn_cast<DenseElementsAttr>(constant))
    for (Attribute element : dense.getValues<Attribute>())
      all.append(getConstant(element));
  else
    all.push_back(numbers.getConstant(constant));
  return all;
}

void KernelWriter::bind(ValueRange range, ArrayRef<Scalar> scalars) {
  for (Value value : range) {
    int64_t count = getParts(value.getType()).second;
    values[value] = Scalars(scalars.take_front(count));
    scalars = scalars.drop_front(count);
  }
}

void KernelWriter::bindIndex(Value value, Scalar index) {
  Kind kind = numbers.getKind(value.getType());
  bind(value, kind == index.kind ? index : index.convert(OpSConvert, kind));
}

static Scalars read(ArrayRef<Variable> variables) {
  return Scalars(llvm::map_range(
      variables, [](const Variable &variable) { return variable.get(); }));
}

static SmallVector<Variable> declare(ArrayRef<Scalar> initial) {
  return llvm::map_to_vector(initial, [](Scalar s) { return Variable(s); });
}

void KernelWriter::writeBlock(Block &body, ArrayRef<Variable> results) {
  if (!body.getParent()->hasOneBlock())
    refuse(body.getTerminator(), "expected the control flow of scf");
  for (Operation &op : body.without_terminator()) {
    checkTypes(&op, op.getResultTypes());
    for (Region &region : op.getRegions())
      checkTypes(&op, region.getArgumentTypes());
    if (hasFailed)
      return;
    if (!writeLeaf(&op) && !writeControlFlow(&op) && !writeMemoryOp(&op) &&
        !writeVectorAccess(&op) && !writeVectorOp(&op) && !writeCall(&op) &&
        !writeAssertion(&op) && !writeElementwise(&op))
      refuse(&op, "the target 'vulkan' has no translation for it");
  }
  if (hasFailed || results.empty())
    return;
  for (auto [result, value] :
       llvm::zip(results, get(body.getTerminator()->getOperands())))
    result.set(value);
}

/// Writes the callee's body in the call's place.
bool KernelWriter::writeCall(Operation *op) {
  auto call = dyn_cast<func::CallOp>(op);
  if (!call)
    return false;
  auto callee = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
      op, call.getCalleeAttr());
  if (!callee || callee.isExternal() || llvm::is_contained(callers, callee) ||
      llvm::any_of(call.getResultTypes(), llvm::IsaPred<MemRefType>)) {
    refuse(op, "expected a function that has a body, does not call itself, and "
               "returns no buffer");
    return true;
  }
  for (auto [argument, operand] :
       llvm::zip(callee.getArguments(), call.getOperands())) {
    if (views.contains(operand))
      views[argument] = View(views.at(operand));
    else
      bind(argument, get(operand));
  }
  Variables results = declare(getZeros(call.getResultTypes()));
  callers.push_back(callee);
  writeBlock(callee.front(), results);
  callers.pop_back();
  bind(call.getResults(), read(results));
  return true;
}

/// The status keeps the number of the first assertion to fail.
bool KernelWriter::writeAssertion(Operation *op) {
  auto number = op->getAttrOfType<IntegerAttr>(statusAttrName);
  if (!number)
    return false;
  Scalar isViolated = !getScalar(op->getOperand(0));
  builder.emitIf(isViolated, [&] {
    Scalar zero = builder.getU32(0);
    Id scope = builder.getU32(llvm::to_underlying(spirv::Scope::Device)).id;
    Id relaxed =
        builder.getU32(llvm::to_underlying(spirv::MemorySemantics::None)).id;
    status->isWritten = true;
    builder.emit(OpAtomicCompareExchange, Kind::U32,
                 {point(*status, zero), scope, relaxed, relaxed,
                  builder.getU32(number.getInt()).id, zero.id});
  });
  // Every thread of a block must reach each barrier.
  if (!synchronizes)
    builder.emitReturnIf(isViolated);
  return true;
}

bool KernelWriter::writeControlFlow(Operation *op) {
  if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    Variables carried = declare(get(loop.getInits()));
    Scalars passed;
    builder.emitWhile(
        [&] {
          bind(loop.getBeforeArguments(), read(carried));
          writeBlock(*loop.getBeforeBody());
          if (hasFailed)
            return builder.getConstant(Kind::Bool, 0);
          passed = get(loop.getConditionOp().getArgs());
          bind(loop.getAfterArguments(), passed);
          bind(loop.getResults(), passed);
          Scalar goesOn = getScalar(loop.getConditionOp().getCondition());
          return isThread ? goesOn & *isThread : goesOn;
        },
        [&] { writeBlock(*loop.getAfterBody(), carried); });
    return true;
  }
  if (!isa<scf::ForOp, scf::IfOp, scf::IndexSwitchOp, scf::ExecuteRegionOp>(op))
    return false;
  auto loop = dyn_cast<scf::ForOp>(op);
  Variables results =
      declare(loop ? get(loop.getInitArgs()) : getZeros(op->getResultTypes()));
  auto writeRegion = [&](Region &region) {
    if (!region.empty())
      writeBlock(region.front(), results);
  };
  if (loop) {
    Type type = loop.getInductionVar().getType();
    Variable counter(getScalar(loop.getLowerBound()));
    Scalar end = numbers.signExtend(getScalar(loop.getUpperBound()), type), now;
    builder.emitWhile(
        [&] {
          now = counter.get();
          return numbers.signExtend(now, type).compare(
              loop.getUnsignedCmp() ? OpULessThan : OpSLessThan, end);
        },
        [&] {
          bind(loop.getInductionVar(), now);
          bind(loop.getRegionIterArgs(), read(results));
          writeRegion(loop.getRegion());
          counter.set(
              *numbers.compute("addi", type, {now, getScalar(loop.getStep())}));
        });
  } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
    builder.emitIf(
        getScalar(branch.getCondition()),
        [&] { writeRegion(branch.getThenRegion()); },
        [&] { writeRegion(branch.getElseRegion()); });
  } else if (auto choice = dyn_cast<scf::IndexSwitchOp>(op)) {
    Scalar isOther = builder.getConstant(Kind::Bool, 1);
    for (unsigned i : llvm::seq(choice.getNumCases())) {
      Scalar isThis = getScalar(choice.getArg()) == choice.getCases()[i];
      builder.emitIf(isThis, [&] { writeRegion(choice.getCaseRegions()[i]); });
      isOther = isOther & !isThis;
    }
    builder.emitIf(isOther, [&] { writeRegion(choice.getDefaultRegion()); });
  } else {
    writeRegion(op->getRegion(0));
  }
  bind(op->getResults(), read(results));
  return true;
}

bool KernelWriter::writeLeaf(Operation *op) {
  auto readId = [&](auto id, spirv::BuiltIn builtIn) {
    bindIndex(id, builder.readBuiltIn(
                      builtIn, static_cast<unsigned>(id.getDimension())));
  };
  bool isKnown = true;
  TypeSwitch<Operation *>(op)
      .Case([&](arith::ConstantOp constant) {
        isKnown = !isa<ElementsAttr>(constant.getValue()) ||
                  isa<DenseElementsAttr>(constant.getValue());
        if (isKnown)
          bind(op->getResults(), getConstant(constant.getValue()));
      })
      .Case([&](complex::ConstantOp constant) {
        bind(op->getResults(), getConstant(constant.getValue()));
      })
      .Case([&](ub::PoisonOp) {
        bind(op->getResults(), getZeros(op->getResultTypes()));
      })
      .Case([&](UnrealizedConversionCastOp) {
        // This is how a payload gives an integer a sign, or takes it away.
        isKnown = op->getNumOperands() == 1 && op->getNumResults() == 1 &&
                  op->getResult(0).getType().isInteger() &&
                  op->getOperand(0).getType().isInteger(
                      op->getResult(0).getType().getIntOrFloatBitWidth());
        if (isKnown)
          bind(op->getResults(), get(op->getOperands()));
      })
      .Case([&](complex::CreateOp) {
        bind(op->getResults(), get(op->getOperands()));
      })
      .Case<complex::ReOp, complex::ImOp>([&](auto) {
        bind(op->getResults(), get(op->getOperands())[isa<complex::ImOp>(op)]);
      })
      .Case([&](gpu::ThreadIdOp id) {
        readId(id, spirv::BuiltIn::LocalInvocationId);
      })
      .Case([&](gpu::BlockIdOp id) { readId(id, spirv::BuiltIn::WorkgroupId); })
      .Case([&](gpu::GlobalIdOp id) {
        readId(id, spirv::BuiltIn::GlobalInvocationId);
      })
      .Case(
          [&](gpu::GridDimOp id) { readId(id, spirv::BuiltIn::NumWorkgroups); })
      .Case([&](gpu::BlockDimOp size) {
        auto axis = static_cast<unsigned>(size.getDimension());
        bindIndex(size, builder.getU32(block[axis]));
      })
      .Case([&](gpu::BarrierOp) {
        using enum spirv::MemorySemantics;
        Id scope =
            builder.getU32(llvm::to_underlying(spirv::Scope::Workgroup)).id;
        Scalar semantics = builder.getU32(llvm::to_underlying(
            AcquireRelease | WorkgroupMemory | UniformMemory));
        builder.emit(OpControlBarrier, {scope, scope, semantics.id});
      })
      .Default([&](Operation *) { isKnown = false; });
  return isKnown;
}

bool KernelWriter::writeElementwise(Operation *op) {
  if (!llvm::is_contained({"arith", "math"},
                          op->getName().getDialectNamespace()) ||
      op->getNumOperands() == 0)
    return false;
  SmallVector<Scalars, 2> results(op->getNumResults());
  for (int64_t i : llvm::seq(getParts(op->getResult(0).getType()).second)) {
    Scalars operands;
    // The condition of a select may be one for all the elements.
    for (Value operand : op->getOperands())
      operands.push_back(values.at(operand)[i % values.at(operand).size()]);
    SmallVector<Scalar, 2> computed = numbers.compute(op, operands);
    if (computed.empty())
      return false;
    for (auto [result, element] : llvm::zip(results, computed))
      result.push_back(element);
  }
  for (auto [result, elements] : llvm::zip(op->getResults(), results))
    bind(result, elements);
  return true;
}

FailureOr<Interface> KernelWriter::write(Launch launch, bool watchLoops) {
  block = launch.getBlock();
  synchronizes = hasBarrier(kernel);

  checkTypes(kernel, kernel.front().getArgumentTypes());
  if (hasFailed)
    return failure();
  Interface interface = bindArguments(launch);
  interface.hasStatus = kernel->hasAttr(statusAttrName);
  if (interface.hasStatus)
    status = &storages.back();
  for (Value buffer : kernel.getWorkgroupAttributions())
    allocate(kernel, buffer, /*isShared=*/true);
  for (Value buffer : kernel.getPrivateAttributions())
    allocate(kernel, buffer, /*isShared=*/false);
  if (watchLoops) {
    // The factor keeps the driver from proving this true.
    Scalar factor = builder.readBuiltIn(spirv::BuiltIn::NumWorkgroups, 0);
    isThread =
        builder.readBuiltIn(spirv::BuiltIn::LocalInvocationId, 0) * factor <
        factor * builder.getU32(block[0]);
  }
  writeBlock(kernel.front());
  if (hasFailed)
    return failure();
  interface.isWatched = watchLoops && builder.hasLoops();
  if (interface.isWatched)
    writeLoopWatch(interface.numBindings);
  describeAccesses();
  builder.finishEntryPoint(launch.getName(), launch.getBlock());
  launch.setStaticSharedBytes(sharedBytes);
  return interface;
}

/// Runs a loop that no driver can unroll, and sees whether it went round twice.
void KernelWriter::writeLoopWatch(uint32_t binding) {
  Storage &watch = addBinding(binding, Kind::U32);
  Type word = IntegerType::get(kernel.getContext(), 32);
  Scalar zero = builder.getU32(0), one = zero.like(1);
  Scalar rounds = load(watch, zero, word);
  Variable counter(zero), trace(zero);
  builder.emitWhile([&] { return counter.get() < rounds; },
                    [&] {
                      counter.set(counter.get() + 1);
                      trace.set(trace.get() * 3 + 1);
                    });
  builder.emitIf(trace.get() < 4, [&] { store(watch, one, one, word); });
}
