// The Multiplier that uses `mma.sync`.

#include "Gpu/Contraction/Block.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace graft;
using namespace graft::gemm;

namespace {

/// A warp's loads of one factor, in blocks of 16 rows or columns by one step.
/// Whatever the type, a lane gets four words of a block: from two of its lines,
/// and from the two halves of its depth. The PTX manual gives the layouts.
class FactorFragments {
public:
  FactorFragments(const TileBuilder &tile, const Slab &slab, bool isLeft,
                  Value first, Value lane)
      : tile(tile), slab(slab), isLeft(isLeft),
        bytes(getElementBytes(tile.plan.getStagedType())) {
    auto getBit = [&](int64_t bit) { return tile.rem(tile.div(lane, bit), 2); };
    if (isWordByWord()) {
      own = {tile.add(first, tile.div(lane, 4)), tile.rem(lane, 4)};
    } else if (isInterleaved()) {
      // A lane needs four successive depths, and gets two from each of two
      // matrices. Half the lanes take those in the other order, so that the
      // lines of a matrix differ modulo 8, and meet every bank.
      Value pair = tile.rem(tile.add(getBit(8), getBit(4)), 2);
      Value quad =
          tile.add(tile.mul(getBit(16), 4), tile.rem(tile.div(lane, 2), 4));
      own = {first, tile.add(tile.mul(quad, 4),
                             tile.add(tile.mul(pair, 2), getBit(1)))};
      Value swap = tile.mul(getBit(2), 0x4444);
      for (auto [selector, order] :
           llvm::zip(selectors, std::array{0x6420, 0x7531}))
        selector = tile.convert(arith::XOrIOp::create(tile.builder, tile.loc,
                                                      swap, tile.get(order)),
                                tile.builder.getI32Type());
    } else {
      // A lane points to one line of one of four matrices, which come in the
      // order of the words.
      own = {tile.add(first, tile.mul(getBit(isLeft ? 8 : 16), 8)),
             tile.mul(getBit(isLeft ? 16 : 8), 16 / bytes)};
      Value &moved = slab.side.isAlongDepth ? own.across : own.down;
      moved = tile.add(moved, tile.rem(lane, 8));
    }
  }

  /// `ldmatrix` transposes pairs of bytes. So for 8-bit factors, the two halves
  /// of a block are its even and its odd lines, and not its first and last 8.
  bool isInterleaved() const { return bytes == 1 && !slab.side.isAlongDepth; }

  /// As 32-bit words, which LLVM carries through a loop without unpacking them.
  void read(Value stage, int64_t step, Values &words) const {
    for (int64_t offset = 0; offset < slab.side.part; offset += 16)
      for (Value word :
           readBlock(stage, {offset, step * tile.plan.getStepDepth()}))
        words.push_back(bytes == 4 ? roundToTf32(word) : word);
  }

private:
  using Words = std::array<Value, 4>;

  /// `ldmatrix` cannot transpose 32-bit factors.
  bool isWordByWord() const { return bytes == 4 && !slab.side.isAlongDepth; }

  size_t getPosition(size_t line, size_t half) const {
    return isLeft ? 2 * half + line : 2 * line + half;
  }

  /// The instruction alone would round toward zero, which biases a sum.
  Value roundToTf32(Value factor) const {
    return NVVM::ConvertFloatToTF32Op::create(tile.builder, tile.loc,
                                              tile.builder.getI32Type(), factor,
                                              NVVM::FPRoundingMode::RNA);
  }

  Words loadMatrices(Value buffer, Value index) const {
    ImplicitLocOpBuilder builder(tile.loc, tile.builder);
    Type element = getElementTypeOrSelf(buffer);
    Value matrices = nvgpu::LdMatrixOp::create(
        builder, VectorType::get({4, 4 / getElementBytes(element)}, element),
        buffer, index, /*transpose=*/!slab.side.isAlongDepth, /*numTiles=*/4);
    Words words;
    for (auto [i, word] : llvm::enumerate(words))
      word = LLVM::BitcastOp::create(
          builder, element.isF32() ? element : builder.getI32Type(),
          vector::ExtractOp::create(builder, matrices, i));
    return words;
  }

  Words readBlock(Value stage, Position<int64_t> start) const {
    Words words;
    if (isWordByWord()) {
      for (int64_t line : {0, 1})
        for (int64_t half : {0, 1})
          words[getPosition(line, half)] = tile.load(
              tile.shared,
              slab.locate(stage, own,
                          {start.across + 8 * line, start.down + 4 * half}),
              1);
      return words;
    }
    Value index = slab.locate(stage, own, start);
    if (!isInterleaved())
      return loadMatrices(tile.shared, index);

    ImplicitLocOpBuilder builder(tile.loc, tile.builder);
    auto type = MemRefType::get(
        {8}, builder.getI16Type(), AffineMap(),
        cast<MemRefType>(tile.shared.getType()).getMemorySpace());
    Words pairs = loadMatrices(
        memref::ViewOp::create(builder, type, tile.shared, index, ValueRange()),
        tile.get(0));
    for (int line : {0, 1})
      for (size_t half : {0, 1})
        words[getPosition(line, half)] = NVVM::PermuteOp::create(
            builder, builder.getI32Type(), pairs[2 * half], pairs[2 * half + 1],
            selectors[line], NVVM::PermuteMode::DEFAULT);
    return words;
  }

  const TileBuilder &tile;
  const Slab &slab;
  bool isLeft;
  int64_t bytes;
  /// Where the lane points in the warp's first block.
  Position<Value> own;
  /// For `prmt`: the bytes of the even line, and of the odd one.
  std::array<Value, 2> selectors;
};

/// A warp covers its part with `mma.m16n8`, a step at a time.
class TensorCores : public Multiplier {
public:
  TensorCores(const TileBuilder &tile, ArrayRef<Slab> slabs) : tile(tile) {
    const Side &left = slabs[0].side, &right = slabs[1].side;
    Value warp = tile.div(tile.thread, lanesPerWarp),
          lane = tile.rem(tile.thread, lanesPerWarp);
    int64_t wide = right.tile / right.part;
    Value top = tile.mul(tile.div(warp, wide), left.part),
          first = tile.mul(tile.rem(warp, wide), right.part);
    factors.emplace_back(tile, slabs[0], /*isLeft=*/true, top, lane);
    factors.emplace_back(tile, slabs[1], /*isLeft=*/false, first, lane);

    bool hasNeighbours = factors[0].isInterleaved();
    Value row =
        tile.add(top, tile.mul(tile.div(lane, 4), hasNeighbours ? 2 : 1));
    for (int64_t offset = 0; offset < left.part; offset += 16)
      rows.append({tile.add(row, offset),
                   tile.add(row, offset + (hasNeighbours ? 1 : 8))});
    width = factors[1].isInterleaved() ? 4 : 2;
    Value column = tile.add(first, tile.mul(tile.rem(lane, 4), width));
    for (int64_t offset = 0; offset < right.part; offset += 4 * width)
      columns.push_back(tile.add(column, offset));
    steps = tile.plan.slabDepth / tile.plan.getStepDepth();
  }

  Values read(Value stage, int64_t step) const override {
    Values words;
    for (const FactorFragments &factor : factors)
      factor.read(stage, step, words);
    return words;
  }

  void multiply(ValueRange operands,
                MutableArrayRef<Value> sums) const override {
    ImplicitLocOpBuilder builder(tile.loc, tile.builder);
    Type element = tile.plan.getStagedType();
    Values words(operands);
    if (element.isF16())
      for (Value &word : words)
        word =
            LLVM::BitcastOp::create(builder, VectorType::get(2, element), word);
    ValueRange left = ValueRange(words).take_front(2 * rows.size()),
               right = ValueRange(words).drop_front(left.size());
    for (size_t row = 0; row < rows.size(); row += 2)
      for (size_t column : llvm::seq(columns.size())) {
        Value &upper = sums[row * columns.size() + column],
              &lower = sums[(row + 1) * columns.size() + column];
        Values lanes = tile.unpack(upper);
        llvm::append_range(lanes, tile.unpack(lower));
        // An instruction has two columns of a group, which alternate with those
        // of the other one if there are four.
        size_t count = width / 2;
        for (size_t part : llvm::seq(count)) {
          Values own;
          for (size_t i : llvm::seq(4))
            own.push_back(lanes[i * count + part]);
          Value result =
              emitMma(left.slice(2 * row, 4),
                      right.slice(2 * (column * count + part), 2), own);
          for (int64_t i : llvm::seq(4))
            lanes[i * count + part] =
                LLVM::ExtractValueOp::create(builder, result, i);
        }
        upper = tile.pack(ValueRange(lanes).take_front(width));
        lower = tile.pack(ValueRange(lanes).take_back(width));
      }
  }

private:
  NVVM::MMATypes getKind(const Side &side) const {
    Type type = side.value.getType();
    if (type.isInteger())
      return side.isUnsigned ? NVVM::MMATypes::u8 : NVVM::MMATypes::s8;
    if (type.isF32())
      return NVVM::MMATypes::tf32;
    return type.isF16() ? NVVM::MMATypes::f16 : NVVM::MMATypes::bf16;
  }

  Value emitMma(ValueRange left, ValueRange right, ValueRange sums) const {
    const Plan &plan = tile.plan;
    Type sum = sums[0].getType();
    std::optional<NVVM::MMAIntOverflow> overflow;
    if (sum.isInteger())
      overflow = NVVM::MMAIntOverflow::wrapped;
    return NVVM::MmaOp::create(
        tile.builder, tile.loc,
        LLVM::LLVMStructType::getLiteral(sum.getContext(),
                                         {sum, sum, sum, sum}),
        left, right, sums, {16, 8, plan.getStepDepth()}, std::nullopt, overflow,
        std::array{getKind(plan.sides[0]), getKind(plan.sides[1])},
        std::array{NVVM::MMALayout::row, NVVM::MMALayout::col});
  }

  const TileBuilder &tile;
  SmallVector<FactorFragments, 2> factors;
};

} // namespace

std::unique_ptr<Multiplier> gemm::createTensorCores(const TileBuilder &tile,
                                                    ArrayRef<Slab> slabs) {
  return std::make_unique<TensorCores>(tile, slabs);
}
