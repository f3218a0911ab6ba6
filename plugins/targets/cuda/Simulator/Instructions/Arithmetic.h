// What the translations of arithmetic share.

#ifndef GRAFT_CUDA_SIMULATOR_INSTRUCTIONS_ARITHMETIC_H
#define GRAFT_CUDA_SIMULATOR_INSTRUCTIONS_ARITHMETIC_H

#include "Simulator/Translator.h"

#include "llvm/IR/IRBuilder.h"

namespace graft::sim {

/// Lane `lane` of a value that packs lanes of `bits`.
inline llvm::Value *extractLane(llvm::IRBuilderBase &b, llvm::Value *packed,
                                unsigned lane, unsigned bits) {
  return b.CreateTrunc(lane ? b.CreateLShr(packed, lane * bits) : packed,
                       b.getIntNTy(bits));
}

inline llvm::Value *packLanes(llvm::IRBuilderBase &b,
                              llvm::ArrayRef<llvm::Value *> lanes) {
  unsigned bits = lanes.front()->getType()->getIntegerBitWidth();
  llvm::Type *type = b.getIntNTy(bits * lanes.size());
  llvm::Value *packed = b.CreateZExt(lanes.front(), type);
  for (size_t i = 1; i < lanes.size(); ++i)
    packed =
        b.CreateOr(packed, b.CreateShl(b.CreateZExt(lanes[i], type), i * bits));
  return packed;
}

/// Writes what `compute` makes of each lane of the `count` sources.
inline void mapLanes(
    Translator &t, ptx::Type type, unsigned count,
    llvm::function_ref<llvm::Value *(llvm::ArrayRef<llvm::Value *>)> compute) {
  Values sources, results;
  for (unsigned i = 1; i <= count; ++i)
    sources.push_back(t.read(i, type));
  for (unsigned lane = 0; lane < type.lanes; ++lane)
    results.push_back(compute(llvm::map_to_vector(sources, [&](auto *source) {
      return extractLane(t.builder, source, lane, type.bits);
    })));
  t.write(packLanes(t.builder, results));
}

/// Ends a `setp`, whose results may be combined with a third predicate.
/// `results` has one for each lane.
void writePredicates(Translator &t, Values results);

/// These hold a float of 16 bits as an f32, and round to the nearest.
llvm::Value *decodeFloat(llvm::IRBuilderBase &b, llvm::Value *bits,
                         ptx::Type type);
llvm::Value *encodeFloat(llvm::IRBuilderBase &b, llvm::Value *value,
                         ptx::Type type);

/// The bits of a zero of the same sign, if these are of a subnormal number.
llvm::Value *flushSubnormal(llvm::IRBuilderBase &b, llvm::Value *bits,
                            ptx::Type type);
/// Clamps to [0, 1], and a NaN to 0.
llvm::Value *saturate(llvm::IRBuilderBase &b, llvm::Value *value);
/// Makes a negative number 0, and keeps a NaN.
llvm::Value *rectify(llvm::IRBuilderBase &b, llvm::Value *value);

} // namespace graft::sim

#endif // GRAFT_CUDA_SIMULATOR_INSTRUCTIONS_ARITHMETIC_H
