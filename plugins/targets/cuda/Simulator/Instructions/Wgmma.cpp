// `wgmma`, of which each warp computes its 16 rows.
//
// The sums are computed at once, but may not be read before the wait. So each
// accumulator has a shadow: the number of its group, from 1 on, or after an
// ordinary write the negated number of the `wgmma.fence` that must follow.

#include "Simulator/TensorCore.h"
#include "Simulator/TensorMap.h"
#include "Simulator/Translator.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/Support/Endian.h"

using namespace llvm;
using namespace graft::sim;

StringSet<> graft::sim::findAccumulators(const ptx::Function &function) {
  StringSet<> names;
  for (const ptx::Instruction &each : function.instructions)
    if (each.opcode.starts_with("wgmma.mma_async") && !each.operands.empty())
      for (const ptx::Operand &part : each.operands[0].parts)
        names.insert(part.name);
  for (size_t known = 0; std::exchange(known, names.size()) != names.size();)
    for (const ptx::Instruction &each : function.instructions)
      if (each.opcode.starts_with("mov.") && each.operands.size() == 2 &&
          each.operands[0].kind == ptx::Operand::Name &&
          names.contains(each.operands[1].name))
        names.insert(each.operands[0].name);
  return names;
}

void graft::sim::readAccumulator(Thread &thread) {
  if (int64_t(thread[0]) > int64_t(thread.warp->retiredGroups))
    thread.fail("this " + thread.site->name +
                " reads the sum of a wgmma before the wait for it");
}

void graft::sim::writeAccumulator(Thread &thread) {
  thread[0] = -(thread.warp->fences + 1);
}

namespace {

/// A matrix in shared memory. Its lines are A's rows or B's columns.
struct Descriptor {
  explicit Descriptor(uint64_t bits)
      : start((bits & 0x3fff) << 4), leading((bits >> 16 & 0x3fff) << 4),
        stride((bits >> 32 & 0x3fff) << 4), baseOffset(bits >> 49 & 7),
        swizzleBytes(bits >> 62 ? 256 >> (bits >> 62) : 0) {}

  /// The address of `byte` in a line whose depth is contiguous.
  uint64_t locateInLine(unsigned line, unsigned byte) const {
    return swizzle(start + line / 8 * stride +
                       (swizzleBytes ? line % 8 * swizzleBytes + byte
                                     : line % 8 * 16 + byte / 16 * leading),
                   swizzleBytes);
  }
  /// The address of `byte` among the lines, which are contiguous, at a depth.
  uint64_t locateAcross(unsigned depth, unsigned byte) const {
    if (swizzleBytes == 0)
      return start + byte / 16 * stride + depth % 8 * 16 + depth / 8 * leading;
    return swizzle(start + byte % swizzleBytes + byte / swizzleBytes * leading +
                       depth % 8 * swizzleBytes + depth / 8 * stride,
                   swizzleBytes);
  }

  uint64_t start, leading, stride, baseOffset;
  unsigned swizzleBytes;
};

struct Wgmma {
  /// The frame has the sums, their shadows, these, and A's registers if any.
  enum Slot { DescriptorOfA, DescriptorOfB, KeepsSums, RegistersOfA };

  void operator()(Thread &thread) const;
  void perform(Thread &thread, Lanes lanes) const;
  void read(Thread &thread, Slot slot, MatrixRead &record, auto visit) const;

  Product product;
  unsigned count = 0;
  bool hasAInRegisters = false;
  /// For A and for B.
  std::array<bool, 2> isNegated = {}, isTransposed = {};
};

} // namespace

/// Calls `visit` with each line of the warp's, each depth, and the bits there.
void Wgmma::read(Thread &thread, Slot slot, MatrixRead &record,
                 auto visit) const {
  Descriptor descriptor(thread[2 * count + slot]);
  if (descriptor.baseOffset != 0)
    thread.fail("the simulator lacks a base offset in a matrix descriptor");
  // A descriptor has only the low bits of an address, which say no region.
  const Region *region = &thread.block->regions.front();
  for (const Region &other : drop_begin(thread.block->regions))
    if (descriptor.start - (other.start & sharedOffsetMask) < other.size)
      region = &other;

  bool isA = slot == DescriptorOfA;
  unsigned first = isA ? thread.index / warpSize % 4 * product.m : 0;
  unsigned lines = isA ? product.m : product.n, bytes = product.a.bits / 8;
  unsigned length = isTransposed[slot] ? lines : product.k;
  for (unsigned i = 0; i < lines * product.k; i += 16 / bytes) {
    unsigned outer = i / length, inner = i % length;
    uint64_t offset =
        isTransposed[slot]
            ? descriptor.locateAcross(outer, (first + inner) * bytes)
            : descriptor.locateInLine(first + outer, inner * bytes);
    const char *source = thread.access(
        {ptx::Space::Shared, (region->start & ~sharedOffsetMask) + offset, 16,
         16, /*isWrite=*/false});
    thread.checkProxyFence(source, 16);
    std::memcpy(record.chunks.emplace_back(source).bytes.data(), source, 16);
    for (const char *end = source + 16; source != end; source += bytes) {
      uint64_t bits = bytes == 1   ? uint8_t(*source)
                      : bytes == 2 ? support::endian::read16le(source)
                                   : support::endian::read32le(source);
      isTransposed[slot] ? visit(inner++, outer, bits)
                         : visit(outer, inner++, bits);
    }
  }
}

void Wgmma::perform(Thread &thread, Lanes lanes) const {
  for (Thread *lane : lanes)
    for (unsigned slot : {DescriptorOfA, DescriptorOfB, KeepsSums})
      if ((*lane)[2 * count + slot] != thread[2 * count + slot])
        thread.fail("the lanes of a warp give this wgmma different operands");

  Matrices &matrices = getMatrices();
  MatrixRead record{thread.site, {}};
  record.chunks.reserve(2 * (product.m + product.n));
  if (hasAInRegisters)
    product.gatherA(lanes, 2 * count + RegistersOfA, matrices);
  else
    read(thread, DescriptorOfA, record,
         [&](unsigned row, unsigned depth, uint64_t bits) {
           matrices.a[depth][row] = bits;
         });
  uint64_t sign = uint64_t(isNegated[0] != isNegated[1])
                  << (product.b.bits - 1);
  read(thread, DescriptorOfB, record,
       [&](unsigned column, unsigned depth, uint64_t bits) {
         matrices.b[column * product.k + depth] = bits ^ sign;
       });
  if (thread[2 * count + KeepsSums])
    product.gatherSums(lanes, 0, matrices);
  else
    std::memset(matrices.sums, 0, product.n * sizeof *matrices.sums);
  product.multiply(matrices);
  product.scatterSums(matrices, lanes);
  thread.warp->products.add(std::move(record));
}

void Wgmma::operator()(Thread &thread) const {
  if ((thread.index | 127) >= thread.block->threads.size())
    thread.fail("expected a whole warpgroup of 128 threads for wgmma");
  for (unsigned i = count; i < 2 * count; ++i)
    if (-int64_t(thread[i]) > int64_t(thread.warp->fences))
      thread.fail("expected a wgmma.fence between this wgmma and the last "
                  "write of its accumulators");
  thread.joinWarp([&](Lanes lanes) { perform(thread, lanes); });
  thread[count] = thread.warp->products.committed + 1;
}

static void translateProduct(Translator &t) {
  Wgmma wgmma;
  Product &product = wgmma.product;
  product.sum = t.getType(0);
  product.a = t.getType(1);
  product.b = t.getType(2);
  product.saturates = t.take("satfinite");
  product.capability = t.environment.getCapability();
  if (!parseShape(t.takeNumbered("m"), product) ||
      std::exchange(product.m, 16) != 64 || product.k * product.a.bits != 256 ||
      product.a == ptx::f64 || product.a.bits < 8 || !product.isValid())
    return t.refuse();
  wgmma.count = Product::countRegisters(product.m * product.n, product.sum);
  wgmma.hasAInRegisters = t.getOperand(1).kind == ptx::Operand::List;
  unsigned next = 4;
  if (product.a.isFloat())
    for (bool &isNegated : wgmma.isNegated)
      isNegated = t.getImmediate(next++) < 0;
  if (product.a.bits == 16)
    for (bool &flag : drop_begin(wgmma.isTransposed, wgmma.hasAInRegisters))
      flag = t.getImmediate(next++) != 0;

  IRBuilderBase &b = t.builder;
  Values frame, shadows;
  t.ignoresShadows = true;
  t.readParts(0, wgmma.count, ptx::b32, frame);
  t.ignoresShadows = false;
  for (const ptx::Operand &part : t.getParts(0)) {
    if (!shadows.emplace_back(t.findShadow(part)))
      return t.refuse();
    frame.push_back(b.CreateLoad(b.getInt64Ty(), shadows.back()));
  }
  frame.append({wgmma.hasAInRegisters ? t.getConstant(0) : t.read(1, ptx::b64),
                t.read(2, ptx::b64), t.read(3, ptx::pred)});
  if (wgmma.hasAInRegisters)
    t.readParts(1, 4, ptx::b32, frame);

  t.title = "wgmma";
  t.kernel.usesAsyncProxy = true;
  t.callWaiting(wgmma, frame);
  Value *group = t.getResult(wgmma.count);
  for (Value *shadow : shadows)
    b.CreateStore(group, shadow);
  t.ignoresShadows = true;
  t.writeResults();
  t.ignoresShadows = false;
}

static void finishProducts(Thread &thread, uint64_t allowed) {
  Groups<MatrixRead> &products = thread.warp->products;
  if (!products.getDue(allowed).empty())
    thread.waitUntilIdle();
  thread.joinWarp([&](Lanes) {
    for (const MatrixRead &record : products.getDue(allowed)) {
      for (const auto &[source, bytes] : record.chunks) {
        if (std::memcmp(source, bytes.data(), bytes.size()) != 0) {
          thread.site = record.site;
          thread.fail("the shared memory that this wgmma reads is overwritten "
                      "before the wait for it");
        }
      }
    }
    products.dropDue(allowed);
    thread.warp->retiredGroups =
        std::max(thread.warp->retiredGroups, products.countDue(allowed));
  });
}

bool graft::sim::translateWgmma(Translator &t) {
  if (t.name != "wgmma" || !t.take("sync") || !t.take("aligned"))
    return false;
  if (t.take("mma_async"))
    translateProduct(t);
  else if (t.take("fence"))
    t.callWaiting([](Thread &thread) {
      thread.joinWarp([&](Lanes) { ++thread.warp->fences; });
    });
  else if (t.take("commit_group"))
    t.callWaiting([](Thread &thread) {
      thread.joinWarp([&](Lanes) { ++thread.warp->products.committed; });
    });
  else if (t.take("wait_group"))
    t.callWaiting([allowed = t.getImmediate(0)](Thread &thread) {
      finishProducts(thread, allowed);
    });
  else
    return false;
  return true;
}
