// A kernel's arguments, its own arrays, and the accesses to both.

#include "KernelWriter.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Target/SPIRV/SPIRVBinaryUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace graft;
using namespace graft::vulkan;
using enum spirv::Opcode;

static Type getScalarType(Value buffer) {
  return getParts(getElementTypeOrSelf(buffer)).first;
}

/// The scalars from one element of a buffer to the next.
static int64_t getPitch(Value buffer) {
  return llvm::PowerOf2Ceil(getParts(getElementTypeOrSelf(buffer)).second);
}

static bool isWorkgroupMemory(MemRefType type) {
  auto number = dyn_cast_if_present<IntegerAttr>(type.getMemorySpace());
  return gpu::GPUDialect::hasWorkgroupMemoryAddressSpace(type) ||
         (number && number.getInt() == 3);
}

KernelWriter::Storage &KernelWriter::addBinding(uint32_t binding, Kind kind) {
  Id variable = builder.addVariable(StorageClass::StorageBuffer,
                                    builder.getBufferType(kind));
  builder.decorate(variable, words(Decoration::DescriptorSet, 0));
  builder.decorate(variable, words(Decoration::Binding, binding));
  return storages.emplace_back(variable, StorageClass::StorageBuffer, kind);
}

Interface KernelWriter::bindArguments(Launch launch) {
  Interface interface;
  SmallVector<std::pair<Id, uint32_t>> members;
  SmallVector<std::pair<Value, Kind>> scalars;
  DenseMap<std::pair<Operand::Kind, size_t>, SmallVector<Id, 1>> variables;
  for (auto [argument, operand] :
       llvm::zip(kernel.getArguments(), launch.getArguments())) {
    Kind kind = Numbers::getMemoryKind(getScalarType(argument));
    if (isa<MemRefType>(argument.getType())) {
      interface.places.push_back(interface.numBindings);
      Storage &storage = addBinding(interface.numBindings++, kind);
      variables[{operand.getKind(), operand.getIndex()}].push_back(
          storage.variable);
      bindView(kernel, argument, storage);
      continue;
    }
    kind = std::max(kind, Kind::U32);
    uint32_t bytes = getWidth(kind) / 8;
    uint32_t offset = llvm::alignTo(interface.pushConstantBytes, bytes);
    interface.places.push_back(offset);
    interface.pushConstantBytes = offset + bytes;
    members.emplace_back(builder.getType(kind), offset);
    scalars.emplace_back(argument, kind);
  }
  for (Operand operand : launch.getArguments())
    if (auto same = std::exchange(
            variables[{operand.getKind(), operand.getIndex()}], {});
        same.size() > 1)
      for (Id variable : same)
        builder.decorate(variable, words(Decoration::Aliased));
  if (scalars.empty())
    return interface;
  Id constants = builder.addVariable(StorageClass::PushConstant,
                                     builder.addBlockType(members));
  for (auto [position, scalar] : llvm::enumerate(scalars)) {
    auto [argument, kind] = scalar;
    Id pointer = builder.emit(OpAccessChain,
                              builder.getPointerType(StorageClass::PushConstant,
                                                     builder.getType(kind)),
                              {constants, builder.getU32(position).id});
    bind(argument, numbers.fromMemory(builder.emit(OpLoad, kind, {pointer}),
                                      argument.getType()));
  }
  return interface;
}

void KernelWriter::describeAccesses() {
  for (const Storage &storage : storages) {
    if (storage.storageClass != StorageClass::StorageBuffer)
      continue;
    if (!storage.isWritten)
      builder.decorate(storage.variable, words(Decoration::NonWritable));
    // A barrier shows one thread's stores to another only in such a buffer.
    else if (storage.isRead && synchronizes)
      builder.decorate(storage.variable, words(Decoration::Coherent));
  }
}

void KernelWriter::bindView(Operation *op, Value buffer, Storage &storage) {
  auto type = cast<MemRefType>(buffer.getType());
  if (!type.hasStaticShape() || !type.getLayout().isIdentity())
    return refuse(op, "expected a dense buffer of static shape");
  View view{&storage, builder.getU32(0), {}, {}};
  for (auto [size, stride] :
       llvm::zip(type.getShape(), computeStrides(type.getShape()))) {
    view.sizes.push_back(builder.getU32(size));
    view.strides.push_back(builder.getU32(stride));
  }
  views[buffer] = std::move(view);
}

void KernelWriter::allocate(Operation *op, Value buffer, bool isShared,
                            Attribute contents) {
  auto type = cast<MemRefType>(buffer.getType());
  if (!type.hasStaticShape())
    return refuse(op, "a shader cannot allocate a buffer of dynamic shape");
  int64_t count =
      std::max<int64_t>(type.getNumElements(), 1) * getPitch(buffer);
  if (int64_t limit = contents ? spirv::kMaxLiteralWordCount : INT32_MAX;
      count > limit)
    return refuse(op, "expected at most " + Twine(limit) + " elements, got " +
                          Twine(count));
  Type element = getScalarType(buffer);
  // Only shared memory is scarce enough to be worth a feature of the device.
  Kind kind =
      isShared ? Numbers::getMemoryKind(element) : numbers.getKind(element);
  if (kind == Kind::U8 || kind == Kind::U16)
    builder.require(kind == Kind::U8 ? Capability::Int8 : Capability::Int16);
  if (isShared)
    sharedBytes = llvm::alignTo(sharedBytes, getWidth(kind) / 8) +
                  count * getWidth(kind) / 8;
  Id array = builder.getArrayType(builder.getType(kind), count),
     initializer = 0;
  if (contents && type.getNumElements() != 0) {
    Words elements;
    for (Scalar scalar : getConstant(contents))
      elements.push_back(scalar.id);
    initializer = builder.getConstant(OpConstantComposite, array, elements);
  }
  auto where = isShared ? StorageClass::Workgroup : StorageClass::Function;
  bindView(op, buffer,
           storages.emplace_back(builder.addVariable(where, array, initializer),
                                 where, kind));
}

Scalar KernelWriter::locate(const View &view, ArrayRef<Scalar> indices) const {
  Scalar position = view.offset;
  Id zero = builder.getU32(0).id, one = builder.getU32(1).id;
  for (auto [index, stride] : llvm::zip(indices, view.strides)) {
    if (index.id == zero)
      continue;
    Scalar term = index.resize(Kind::U32);
    if (stride.id != one)
      term = term * stride;
    position = position.id == zero ? term : position + term;
  }
  return position;
}

Id KernelWriter::point(const Storage &storage, Scalar position) {
  Words path = {storage.variable};
  if (storage.storageClass == StorageClass::StorageBuffer)
    path.push_back(builder.getU32(0).id);
  path.push_back(position.id);
  return builder.emit(OpAccessChain,
                      builder.getPointerType(storage.storageClass,
                                             builder.getType(storage.kind)),
                      path);
}

Scalar KernelWriter::load(Storage &storage, Scalar position, Type type) {
  storage.isRead = true;
  Scalar value = builder.emit(OpLoad, storage.kind, {point(storage, position)});
  return storage.storageClass == StorageClass::Function
             ? value
             : numbers.fromMemory(value, type);
}

void KernelWriter::store(Storage &storage, Scalar position, Scalar value,
                         Type type) {
  storage.isWritten = true;
  if (storage.storageClass != StorageClass::Function)
    value = numbers.toMemory(value, type);
  builder.emit(OpStore, {point(storage, position), value.id});
}

bool KernelWriter::writeMemoryOp(Operation *op) {
  auto locatePart = [&](auto access, int64_t part) {
    int64_t pitch = getPitch(access.getMemRef());
    Scalar position =
        locate(views.at(access.getMemRef()), get(access.getIndices()));
    return pitch == 1 ? position : position * pitch + part;
  };
  bool isKnown = true;
  TypeSwitch<Operation *>(op)
      .Case([&](memref::LoadOp access) {
        auto [type, count] = getParts(access.getType());
        Scalars parts;
        for (int64_t part : llvm::seq(count))
          parts.push_back(load(*views.at(access.getMemRef()).storage,
                               locatePart(access, part), type));
        bind(op->getResults(), parts);
      })
      .Case([&](memref::StoreOp access) {
        for (auto [part, value] : llvm::enumerate(values.at(access.getValue())))
          store(*views.at(access.getMemRef()).storage, locatePart(access, part),
                value, getScalarType(access.getMemRef()));
      })
      .Case<memref::AllocaOp, memref::AllocOp>([&](auto alloc) {
        allocate(op, alloc, isWorkgroupMemory(alloc.getType()));
      })
      .Case([&](memref::GetGlobalOp use) {
        Storage *&storage = globals[use.getNameAttr()];
        if (storage)
          return bindView(op, use, *storage);
        auto global = SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(
            op, use.getNameAttr());
        bool isShared = isWorkgroupMemory(use.getType());
        auto contents = dyn_cast_if_present<DenseElementsAttr>(
            global.getConstantInitValue());
        if (isShared == static_cast<bool>(contents))
          return refuse(op, "expected workgroup memory, or a dense constant");
        allocate(op, use, isShared, contents);
        storage = hasFailed ? nullptr : &storages.back();
      })
      .Case([](memref::DeallocOp) {})
      .Case<memref::CastOp, memref::MemorySpaceCastOp,
            memref::AssumeAlignmentOp>([&](auto) {
        View view = views.at(op->getOperand(0));
        views[op->getResult(0)] = std::move(view);
      })
      .Case([&](memref::ReinterpretCastOp cast) {
        View view{views.at(cast.getSource()).storage,
                  getIndex(cast.getMixedOffsets().front()),
                  {},
                  {}};
        for (auto [size, stride] :
             llvm::zip(cast.getMixedSizes(), cast.getMixedStrides())) {
          view.sizes.push_back(getIndex(size));
          view.strides.push_back(getIndex(stride));
        }
        views[cast] = std::move(view);
      })
      .Case([&](memref::TransposeOp transpose) {
        View view = views.at(transpose.getIn());
        const View &source = views.at(transpose.getIn());
        for (size_t dim : llvm::seq(view.sizes.size())) {
          unsigned from = transpose.getPermutation().getDimPosition(dim);
          view.sizes[dim] = source.sizes[from];
          view.strides[dim] = source.strides[from];
        }
        views[transpose] = std::move(view);
      })
      .Case([&](memref::ExtractStridedMetadataOp parts) {
        View view = views.at(parts.getSource());
        views[parts.getBaseBuffer()] = {
            view.storage, builder.getU32(0), {}, {}};
        bindIndex(parts.getOffset(), view.offset);
        for (size_t dim : llvm::seq(view.sizes.size())) {
          bindIndex(parts.getSizes()[dim], view.sizes[dim]);
          bindIndex(parts.getStrides()[dim], view.strides[dim]);
        }
      })
      .Case([&](memref::DimOp dim) {
        Scalar size = builder.getU32(0), index = getIndex(dim.getIndex());
        for (auto [i, each] : llvm::enumerate(views.at(dim.getSource()).sizes))
          size = (index == i).select(each, size);
        bindIndex(dim, size);
      })
      .Default([&](Operation *) { isKnown = false; });
  return isKnown;
}

namespace {
/// What the loads, stores and transfers of the vector dialect have in common.
struct VectorAccess {
  Value buffer;
  ValueRange indices;
  /// The result of a read, or the operand of a write.
  Value data;
  Value mask = nullptr, padding = nullptr;
};
} // namespace

static VectorAccess readAccess(Operation *op) {
  using namespace vector;
  return TypeSwitch<Operation *, VectorAccess>(op)
      .Case(
          [](LoadOp a) { return VectorAccess{a.getBase(), a.getIndices(), a}; })
      .Case([](StoreOp a) {
        return VectorAccess{a.getBase(), a.getIndices(), a.getValueToStore()};
      })
      .Case([](MaskedLoadOp a) {
        return VectorAccess{a.getBase(), a.getIndices(), a, a.getMask(),
                            a.getPassThru()};
      })
      .Case([](TransferReadOp a) {
        return VectorAccess{a.getBase(), a.getIndices(), a.getVector(),
                            a.getMask(), a.getPadding()};
      })
      .Case<MaskedStoreOp, TransferWriteOp>([](auto a) {
        return VectorAccess{a.getBase(), a.getIndices(), a.getValueToStore(),
                            a.getMask()};
      })
      .Default(VectorAccess{});
}

bool KernelWriter::writeVectorAccess(Operation *op) {
  VectorAccess access = readAccess(op);
  if (!access.buffer ||
      !getElementTypeOrSelf(access.buffer).isIntOrIndexOrFloat())
    return false;
  const View &view = views.at(access.buffer);
  auto type = cast<VectorType>(access.data.getType());
  auto transfer = dyn_cast<VectorTransferOpInterface>(op);
  if (type.getElementType() != getElementTypeOrSelf(access.buffer) ||
      (transfer && access.mask &&
       !transfer.getPermutationMap().isMinorIdentity()))
    return false;
  AffineMap map = transfer
                      ? transfer.getPermutationMap()
                      : AffineMap::getMinorIdentityMap(
                            view.sizes.size(),
                            std::min<size_t>(type.getRank(), view.sizes.size()),
                            op->getContext());
  SmallVector<int64_t> strides = computeStrides(type.getShape());
  Scalars loaded;
  for (int64_t i : llvm::seq(type.getNumElements())) {
    Scalars indices = get(access.indices);
    std::optional<Scalar> guard;
    if (access.mask)
      guard = values.at(access.mask)[i];
    for (auto [dim, step, expr] :
         llvm::enumerate(delinearize(i, strides), map.getResults())) {
      auto along = dyn_cast<AffineDimExpr>(expr);
      if (!along)
        continue;
      Scalar &index = indices[along.getPosition()];
      if (step != 0)
        index = index + step;
      if (!transfer || transfer.isDimInBounds(dim))
        continue;
      Scalar isInside =
          index < view.sizes[along.getPosition()].resize(index.kind);
      guard = guard ? *guard & isInside : isInside;
    }
    Scalar position = locate(view, indices);
    auto read = [&] {
      return load(*view.storage, position, type.getElementType());
    };
    auto write = [&] {
      store(*view.storage, position, values.at(access.data)[i],
            type.getElementType());
    };
    if (op->getNumResults() == 0) {
      guard ? builder.emitIf(*guard, write) : write();
    } else if (guard) {
      ArrayRef<Scalar> padding = values.at(access.padding);
      Variable element(padding[i % padding.size()]);
      builder.emitIf(*guard, [&] { element.set(read()); });
      loaded.push_back(element.get());
    } else {
      loaded.push_back(read());
    }
  }
  bind(op->getResults(), loaded);
  return true;
}
