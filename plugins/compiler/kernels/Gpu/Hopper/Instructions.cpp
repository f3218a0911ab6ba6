#include "Gpu/Hopper/Instructions.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace graft;
using namespace graft::hopper;
using llvm::formatv;

/// The text numbers the results, and then the operands. If it `updates`, the
/// first operands are the results' old values.
static LLVM::InlineAsmOp emitPtx(const Instructions &at, const Twine &text,
                                 ValueRange operands = {},
                                 ArrayRef<Type> results = {},
                                 bool updates = false) {
  auto getLetter = [](Type type) {
    return type.isF32() ? "f" : type.isInteger(64) ? "l" : "r";
  };
  SmallVector<std::string> constraints;
  for (Type type : results)
    constraints.push_back(std::string("=") + getLetter(type));
  for (auto [i, type] : llvm::enumerate(operands.getTypes()))
    constraints.push_back(updates && i < results.size() ? std::to_string(i)
                                                        : getLetter(type));
  constraints.push_back("~{memory}");
  Type packed =
      results.size() > 1
          ? LLVM::LLVMStructType::getLiteral(at.builder.getContext(), results)
      : results.empty() ? Type()
                        : results.front();
  return LLVM::InlineAsmOp::create(
      at.builder, at.loc, packed, operands, text.str(),
      llvm::join(constraints, ","), /*has_side_effects=*/true,
      /*is_align_stack=*/false, LLVM::TailCallKind::None, nullptr, nullptr);
}

/// As in "{$2, $3, $4}".
static std::string listOperands(int64_t first, int64_t count) {
  auto name = [](int64_t number) { return "$" + std::to_string(number); };
  return "{" +
         llvm::join(llvm::map_to_vector(llvm::seq(first, first + count), name),
                    ", ") +
         "}";
}

Value Instructions::get(int64_t number) const {
  return arith::ConstantIntOp::create(builder, loc, number, 32);
}

void Instructions::declareCluster(int64_t blocks) const {
  emitPtx(*this, "graft.cluster " + Twine(blocks));
}

Value Instructions::declareTensorMap(int number, const TensorView &view,
                                     int64_t lines) const {
  SmallVector<int64_t> extents, strides, box;
  for (const TensorView::Dimension &each : view.dimensions) {
    box.push_back(box.empty()                                 ? lineLength
                  : each.role == TensorView::Dimension::Batch ? 1
                                                              : lines);
    extents.push_back(ShapedType::isDynamic(each.extent) ? -1 : each.extent);
    strides.push_back(each.stride * elementBytes);
  }
  Type word = builder.getI64Type();
  Value address =
      arith::IndexCastOp::create(builder, loc, word,
                                 memref::ExtractAlignedPointerAsIndexOp::create(
                                     builder, loc, view.buffer));
  auto marker =
      emitPtx(*this, "graft.tensor_map " + Twine(number), address, word);
  marker->setAttr(
      "graft.tensor_map",
      builder.getDictionaryAttr(
          {{"element_type", TypeAttr::get(getElementTypeOrSelf(view.buffer))},
           {"offset", builder.getI64IntegerAttr(view.offset * elementBytes)},
           {"extents", builder.getDenseI64ArrayAttr(extents)},
           {"strides",
            builder.getDenseI64ArrayAttr(ArrayRef(strides).drop_front())},
           {"box", builder.getDenseI64ArrayAttr(box)},
           {"swizzle", builder.getI64IntegerAttr(lineBytes)}}));
  return marker.getRes();
}

void Instructions::prefetch(Value map) const {
  emitPtx(*this, "prefetch.tensormap [$0];", map);
}

void Instructions::load(Value target, Value map, ValueRange coordinates,
                        Value barrier, int64_t cluster) const {
  Values operands = {target, map, barrier};
  llvm::append_range(operands, coordinates);
  bool multicasts = cluster > 1;
  emitPtx(*this,
          formatv("cp.async.bulk.tensor.{0}d.shared::cluster.global.mbarrier::"
                  "complete_tx::bytes{1} [$0], [$1, {2}], [$2]{3};",
                  coordinates.size(), multicasts ? ".multicast::cluster" : "",
                  listOperands(3, coordinates.size()),
                  multicasts ? ", " + std::to_string((1 << cluster) - 1) : ""),
          operands);
}

void Instructions::initBarrier(Value barrier, int64_t arrivals) const {
  emitPtx(*this, "mbarrier.init.shared::cta.b64 [$0], " + Twine(arrivals) + ";",
          barrier);
}

void Instructions::fenceBarriers() const {
  emitPtx(
      *this,
      "fence.mbarrier_init.release.cluster; fence.proxy.async.shared::cta;");
}

void Instructions::arrive(Value barrier) const {
  emitPtx(*this, "mbarrier.arrive.shared::cta.b64 _, [$0];", barrier);
}

void Instructions::arriveExpecting(Value barrier, int64_t bytes) const {
  emitPtx(*this,
          "mbarrier.arrive.expect_tx.shared::cta.b64 _, [$0], " + Twine(bytes) +
              ";",
          barrier);
}

void Instructions::arriveAt(Value barrier, Value rank, int64_t cluster) const {
  emitPtx(*this,
          "{ .reg .pred has; .reg .b32 remote; setp.lt.u32 has, $1, " +
              Twine(cluster) + "; " +
              (cluster == 1
                   ? "@has mbarrier.arrive.shared::cta.b64 _, [$0]; }"
                   : "@has mapa.shared::cluster.u32 remote, $0, $1; "
                     "@has mbarrier.arrive.shared::cluster.b64 _, [remote]; }"),
          {barrier, rank});
}

void Instructions::wait(Value barrier, Value parity) const {
  emitPtx(*this,
          "{ .reg .pred done; AGAIN: "
          "mbarrier.try_wait.parity.shared::cta.b64 done, [$0], $1; "
          "@!done bra AGAIN; }",
          {barrier, parity});
}

void Instructions::arriveAndWait(Value barrier) const {
  emitPtx(*this,
          "{ .reg .pred done; .reg .b64 token; "
          "mbarrier.arrive.shared::cta.b64 token, [$0]; AGAIN: "
          "mbarrier.try_wait.shared::cta.b64 done, [$0], token; "
          "@!done bra AGAIN; }",
          barrier);
}

void Instructions::syncCluster() const {
  emitPtx(*this, "barrier.cluster.arrive; barrier.cluster.wait;");
}

Value Instructions::broadcast(Value value) const {
  return emitPtx(*this, "shfl.sync.idx.b32 $0, $1, 0, 31, -1;", value,
                 value.getType())
      .getRes();
}

Value Instructions::readThreadId() const {
  return emitPtx(*this, "mov.u32 $0, %tid.x;", {}, builder.getI32Type())
      .getRes();
}

Value Instructions::elect() const {
  Value isChosen = emitPtx(*this,
                           "{ .reg .pred chosen; elect.sync _|chosen, -1; "
                           "selp.b32 $0, 1, 0, chosen; }",
                           {}, builder.getI32Type())
                       .getRes();
  return arith::CmpIOp::create(builder, loc, arith::CmpIPredicate::ne, isChosen,
                               get(0));
}

void Instructions::setRegisters(int64_t count, bool increases) const {
  emitPtx(*this, formatv("setmaxnreg.{0}.sync.aligned.u32 {1};",
                         increases ? "inc" : "dec", count));
}

/// Runs `text`, which may change `sums`. They are its first operands, and
/// `others` come after twice as many.
static Values update(const Instructions &at, const Twine &text, ValueRange sums,
                     ValueRange others = {}) {
  Values operands(sums);
  llvm::append_range(operands, others);
  Value packed = emitPtx(at, text, operands, llvm::to_vector(sums.getTypes()),
                         /*updates=*/true)
                     .getRes();
  return llvm::map_to_vector(
      llvm::seq<int64_t>(sums.size()), [&](int64_t i) -> Value {
        return LLVM::ExtractValueOp::create(at.builder, at.loc, packed, i);
      });
}

// A matrix descriptor counts in units of 16 bytes. Its low word has an address
// and, from bit 16 on, the distance between panels. Its high word has the
// distance between groups of 8 lines, and in bit 30 the swizzle of 128 bytes.
Values Instructions::multiply(const Plan &plan, std::array<Value, 2> panels,
                              ValueRange sums) const {
  constexpr int64_t unit = 16, panelBytes = lineLength * lineBytes;
  constexpr int64_t high = swizzleBytes / unit | 1 << 30;
  for (Value &address : panels)
    address = arith::ShRUIOp::create(
        builder, loc,
        arith::AndIOp::create(builder, loc, address, get(0x3ffff)),
        get(llvm::Log2_64(unit)));

  int64_t columns = plan.sides[1].tile, count = columns / 2;
  std::string text = "{ .reg .b32 low; .reg .b64 left, right;\n"
                     "wgmma.fence.sync.aligned;\n";
  auto describe = [&](int side, int64_t panel, int64_t depth) {
    bool isAlongDepth = plan.views[side].isAlongDepth();
    int64_t offset =
        panel * panelBytes + depth * (isAlongDepth ? elementBytes : lineBytes);
    text +=
        formatv("add.u32 low, ${0}, {1}; mov.b64 {2}, {{low, {3}};\n",
                2 * sums.size() + side,
                offset / unit | (isAlongDepth ? 1 : panelBytes / unit) << 16,
                side == 0 ? "left" : "right", high);
  };
  for (int64_t depth = 0; depth < plan.slabDepth; depth += wgmmaDepth) {
    describe(1, 0, depth);
    for (int64_t part = 0; part * count < std::ssize(sums); ++part) {
      describe(0, part, depth);
      text += formatv(
          "wgmma.mma_async.sync.aligned.m64n{0}k16.f32.{1}.{1} {2}, "
          "left, right, 1, 1, 1, {3}, {4};\n",
          columns, plan.getStagedType().isF16() ? "f16" : "bf16",
          listOperands(part * count, count), int(!plan.views[0].isAlongDepth()),
          int(!plan.views[1].isAlongDepth()));
    }
  }
  return update(*this,
                text + "wgmma.commit_group.sync.aligned;\n"
                       "wgmma.wait_group.sync.aligned 1; }",
                sums, panels);
}

Values Instructions::finish(ValueRange sums) const {
  return update(*this, "wgmma.wait_group.sync.aligned 0;", sums);
}
