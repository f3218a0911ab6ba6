// The ops of memref.

#include "Scalars.h"
#include "Writer.h"
#include "graft/Types.h"

#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace cbackend;
using llvm::formatv;

constexpr int64_t maxListedElements = 1 << 24;

/// The initializer of a GRAFT_buffer.
static std::string describe(StringRef base, StringRef offset, Texts sizes,
                            Texts strides) {
  if (sizes.empty())
    sizes = strides = {"0"};
  return formatv("{{{0}, {1}, {{{2}}, {{{3}}}", base, offset,
                 llvm::join(sizes, ", "), llvm::join(strides, ", "));
}

std::string cbackend::describeDense(StringRef base, MemRefType type,
                                    ArrayRef<std::string> extents) {
  Texts sizes, strides(type.getRank(), "1");
  for (int64_t size : type.getShape())
    sizes.push_back(ShapedType::isDynamic(size) ? extents.consume_front()
                                                : std::to_string(size));
  for (int64_t dim = type.getRank() - 1; dim > 0; --dim)
    strides[dim - 1] = (dim + 1 == type.getRank() ? "1ull" : strides[dim]) +
                       " * " + sizes[dim];
  return describe(base, "0", sizes, strides);
}

/// What the type says of the layout is written as numbers.
static std::string getElement(Value buffer, const std::string &variable,
                              ArrayRef<std::string> indices) {
  auto type = cast<MemRefType>(buffer.getType());
  auto [strides, offset] = type.getStridesAndOffset();
  Texts terms;
  if (offset != 0 || indices.empty())
    terms.push_back(variable + ".offset");
  for (auto [dim, index, stride] : llvm::enumerate(indices, strides)) {
    if (ShapedType::isDynamic(stride))
      terms.push_back(formatv("{0} * {1}.strides[{2}]", index, variable, dim));
    else
      terms.push_back(stride == 1 ? index
                                  : formatv("{0} * {1}", index, stride));
  }
  return formatv("(({0} *){1}.base)[{2}]", getScalarType(type.getElementType()),
                 variable, llvm::join(terms, " + "));
}

void CWriter::allocate(Value buffer, const Texts &extents) {
  auto type = cast<MemRefType>(buffer.getType());
  declare(buffer, describeDense("NULL", type, extents));
  line("{0}.base = GRAFT_allocate(&heap, GRAFT_measure({0}, {1}, {2}));",
       name(buffer), type.getRank(),
       graft::getElementBytes(type.getElementType()));
  returnUnless(name(buffer) + ".base", "GRAFT_ERROR_MEMORY");
}

bool CWriter::writeBufferOp(Operation *op, const Texts &in) {
  Value out = op->getNumResults() == 1 ? op->getResult(0) : Value();
  if (auto load = dyn_cast<memref::LoadOp>(op)) {
    declare(out,
            truncate(out.getType(), getElement(load.getMemRef(), in[0],
                                               ArrayRef(in).drop_front())));
  } else if (auto store = dyn_cast<memref::StoreOp>(op)) {
    line("{0} = {1};",
         getElement(store.getMemRef(), in[1], ArrayRef(in).drop_front(2)),
         in[0]);
  } else if (auto copy = dyn_cast<memref::CopyOp>(op)) {
    Texts indices;
    for (int64_t dim : llvm::seq(copy.getSource().getType().getRank()))
      line("for (uint64_t {0} = 0; {0} < {1}.sizes[{2}]; ++{0})",
           indices.emplace_back(formatv("i{0}", dim)), in[0], dim);
    line("  {0} = {1};", getElement(copy.getTarget(), in[1], indices),
         getElement(copy.getSource(), in[0], indices));
  } else if (isa<memref::AllocOp, memref::AllocaOp>(op)) {
    if (!cast<MemRefType>(out.getType()).getLayout().isIdentity())
      return false;
    allocate(out, in);
  } else if (isa<memref::DeallocOp>(op)) {
    line("GRAFT_release({0}.base);", in[0]);
  } else if (auto splat = dyn_cast<memref::GetGlobalOp>(op);
             splat && splats.contains(splat.getName())) {
    allocate(out, {});
    line("for (uint64_t i = 0; i < {0}; ++i) (({1} *){2}.base)[i] = {3};",
         splat.getType().getNumElements(),
         getScalarType(splat.getType().getElementType()), name(out),
         splats.at(splat.getName()));
  } else if (auto global = dyn_cast<memref::GetGlobalOp>(op)) {
    declare(out, describeDense("(void *)" + globals.at(global.getName()),
                               global.getType(), {}));
  } else if (isa<memref::CastOp, memref::AssumeAlignmentOp>(op)) {
    declare(out, in[0]);
  } else if (isa<memref::DimOp>(op)) {
    declare(out, formatv("{0}.sizes[{1}]", in[0], in[1]));
  } else if (isa<memref::ExtractAlignedPointerAsIndexOp>(op)) {
    declare(out, formatv("(uintptr_t){0}.base", in[0]));
  } else if (auto view = dyn_cast<memref::ReinterpretCastOp>(op)) {
    auto spell = [&](ArrayRef<OpFoldResult> numbers) -> Texts {
      return llvm::map_to_vector(numbers, [&](OpFoldResult number) {
        return isa<Value>(number)
                   ? name(cast<Value>(number))
                   : std::to_string(*getConstantIntValue(number));
      });
    };
    declare(out, describe(in[0] + ".base", spell(view.getMixedOffsets())[0],
                          spell(view.getMixedSizes()),
                          spell(view.getMixedStrides())));
  } else if (auto parts = dyn_cast<memref::ExtractStridedMetadataOp>(op)) {
    declare(parts.getBaseBuffer(), describe(in[0] + ".base", "0", {}, {}));
    names[parts.getOffset()] = in[0] + ".offset";
    for (auto [dim, size, stride] :
         llvm::enumerate(parts.getSizes(), parts.getStrides())) {
      names[size] = formatv("{0}.sizes[{1}]", in[0], dim);
      names[stride] = formatv("{0}.strides[{1}]", in[0], dim);
    }
  } else {
    return false;
  }
  return true;
}

/// Null if the global has no value here.
static DenseElementsAttr getElements(memref::GlobalOp global) {
  Attribute value = global.getInitialValueAttr();
  auto resource = dyn_cast_if_present<DenseResourceElementsAttr>(value);
  if (!resource)
    return dyn_cast_if_present<DenseElementsAttr>(value);
  ShapedType type = resource.getType();
  ArrayRef<char> bytes = resource.getData();
  if (static_cast<int64_t>(bytes.size()) !=
      type.getNumElements() * graft::getElementBytes(type.getElementType()))
    return nullptr;
  // A dense attribute would take the bytes of booleans for packed bits.
  if (type.getElementType().isInteger(1))
    return DenseElementsAttr::get(
        type, SmallVector<bool>(bytes.begin(), bytes.end()));
  return DenseElementsAttr::getFromRawBuffer(type, bytes);
}

LogicalResult CWriter::writeGlobal(memref::GlobalOp global) {
  MemRefType type = global.getType();
  Type element = type.getElementType();
  DenseElementsAttr dense = getElements(global);
  bool isSplat = dense && dense.isSplat() && global.getConstant();
  if (getScalarType(element).empty() || (!dense && !global.isUninitialized()) ||
      (dense && !isSplat && type.getNumElements() > maxListedElements))
    return emitError(global.getLoc(), "the target 'c' cannot write this ")
           << type << "; expected at most " << maxListedElements
           << " numbers, all of them given";
  if (dense && isa<FloatType>(element))
    dense = dense.bitcast(
        IntegerType::get(global.getContext(), element.getIntOrFloatBitWidth()));
  // C cannot repeat an initializer, and a compiler is slow on a million.
  if (isSplat) {
    splats[global.getName()] =
        writeLiteral(element, dense.getSplatValue<APInt>());
    return success();
  }
  std::string &variable = globals[global.getName()];
  variable = formatv("GRAFT_global{0}", globals.size());
  os << formatv("static {0}{1} {2}[{3}] = {{",
                global.getConstant() ? "const " : "", getScalarType(element),
                variable, std::max<int64_t>(1, type.getNumElements()));
  if (!dense || dense.empty())
    os << "0";
  else
    for (auto [index, bits] : llvm::enumerate(dense.getValues<APInt>()))
      os << (index % 8 ? " " : "\n  ") << writeLiteral(element, bits) << ",";
  os << "};\n\n";
  return success();
}
