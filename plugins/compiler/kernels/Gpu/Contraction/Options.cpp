#include "Gpu/Contraction/Options.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace graft;
using namespace graft::gemm;

/// The block's rows, columns and depth, and then its part's rows and columns.
using Names = std::array<StringRef, 5>;

static Names getNames(Instruction instruction) {
  if (instruction == Instruction::Mma)
    return {"mma_tile_m", "mma_tile_n", "mma_tile_k", "mma_warp_m",
            "mma_warp_n"};
  return {"tile_m", "tile_n", "tile_k", "thread_m", "thread_n"};
}

/// Refuses sizes that do not go together. `sources` are in the order of Names.
static Result<RequestedTiles> readSizes(const Target &target,
                                        Instruction instruction,
                                        ArrayRef<OpFoldResult> sources) {
  Names names = getNames(instruction);
  std::array<int64_t, 5> sizes{};
  for (auto [size, source, name] : llvm::zip_equal(sizes, sources, names)) {
    GRAFT_TRY(size, target.readInt(source, name, {0, 1 << 16}));
    if (instruction == Instruction::Mma && size != automatic &&
        (size < 16 || size > 256 || !llvm::isPowerOf2_64(size)))
      return target.refuse()
             << "expected " << name << " to be 0, 16, 32, 64, 128 or 256, got "
             << size;
  }
  RequestedTiles tiles{{sizes[0], sizes[1]}, {sizes[3], sizes[4]}, sizes[2]};
  for (int i : {0, 1}) {
    int64_t tile = tiles.block[i] == automatic ? largestTile : tiles.block[i];
    if (tiles.part[i] != automatic && tile % tiles.part[i] != 0)
      return target.refuse() << names[i + 3] << " must divide " << names[i]
                             << ": expected a positive multiple of "
                             << tiles.part[i] << ", got " << tile;
  }
  return tiles;
}

Result<RequestedTiles> RequestedTiles::readNumbers(const Target &target,
                                                   Instruction instruction) {
  Builder builder(target.getOp());
  SmallVector<OpFoldResult> sources;
  for (StringRef name : getNames(instruction)) {
    OpFoldResult source = target.findNamed(name);
    sources.push_back(source ? source : builder.getI64IntegerAttr(automatic));
  }
  return readSizes(target, instruction, sources);
}

Result<RequestedTiles> RequestedTiles::readLists(const Target &target,
                                                 Instruction instruction) {
  Builder builder(target.getOp());
  StringRef part =
      instruction == Instruction::Mma ? "warp_tile" : "thread_tile";
  SmallVector<OpFoldResult> sources;
  for (auto [name, count] :
       {std::pair<StringRef, size_t>("block_tile", 3), {part, 2}}) {
    GRAFT_TRY(Target::Ints sizes, target.readNamedInts(name));
    if (!sizes.empty() && sizes.size() != count)
      return target.refuse() << "expected " << count << " sizes in " << name
                             << ", got " << sizes.size();
    sizes.resize(count, automatic);
    for (int64_t size : sizes)
      sources.push_back(builder.getI64IntegerAttr(size));
  }
  return readSizes(target, instruction, sources);
}

Result<Options> Options::read(const Target &target, GpuHardware hardware) {
  Options options;
  GRAFT_TRY(options.tileThreads,
            target.readNamedInt("tile_threads", {1, maxThreads}));
  GRAFT_TRY(int64_t sharedBytes,
            target.readNamedInt("shared_bytes", IntRange::positive()));
  options.sharedBytes = std::min(sharedBytes, hardware.maxSharedBytes);
  GRAFT_TRY(options.vectorBytes, target.readNamedInt("vector_bytes", {1, 16}));
  GRAFT_TRY(
      options.maxBlocks,
      readNamedIntOr(target, "max_blocks", {1, INT32_MAX}, hardware.maxBlocks));
  options.hardware = std::move(hardware);
  return options;
}
