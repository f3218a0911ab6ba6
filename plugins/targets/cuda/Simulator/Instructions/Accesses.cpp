// Moves, loads, stores, atomics, and the conversions of addresses.

#include "Simulator/Translator.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/IRBuilder.h"

#include <atomic>

using namespace llvm;
using namespace graft::sim;
using ptx::Operand;
using ptx::Space;

/// A list of registers is the parts of one value, from its low end.
static void translateMove(Translator &t) {
  IRBuilderBase &b = t.builder;
  ptx::Type type = t.getType();
  ArrayRef<Operand> targets = t.getParts(0), sources = t.getParts(1);
  if (targets.empty() || sources.empty() ||
      type.getWidth() < std::max(targets.size(), sources.size()))
    return t.refuse();

  // A copy of an accumulator is in flight for as long as that is.
  Value *shadow = t.findShadow(t.getOperand(0));
  if (shadow && sources.size() == 1) {
    Value *from = t.findShadow(sources.front());
    b.CreateStore(from ? b.CreateLoad(b.getInt64Ty(), from)
                       : t.getConstant(~0ULL),
                  shadow);
    t.ignoresShadows = true;
  }
  Value *whole = nullptr;
  unsigned width = type.getWidth() / sources.size();
  for (auto [i, source] : enumerate(sources)) {
    Value *part = b.CreateZExt(
        t.read(source, sources.size() == 1 ? type : ptx::Type{{}, width}),
        b.getIntNTy(type.getWidth()));
    whole = i == 0 ? part : b.CreateOr(whole, b.CreateShl(part, i * width));
  }
  width = type.getWidth() / targets.size();
  for (auto [i, target] : enumerate(targets))
    t.write(target,
            b.CreateTrunc(i == 0 ? whole : b.CreateLShr(whole, i * width),
                          b.getIntNTy(width)));
  t.ignoresShadows = false;
}

static void translateLoadOrStore(Translator &t, bool isWrite) {
  IRBuilderBase &b = t.builder;
  ptx::Type type = t.getType();
  bool isVolatile = t.takeConsistency();
  unsigned count = 1, bytes = type.getWidth() / 8;
  t.takeNumbered("v").getAsInteger(10, count);
  ArrayRef<Operand> parts = t.getParts(isWrite);
  if (parts.size() != count || !isPowerOf2_32(count * bytes))
    return t.refuse();
  // LLVM rounds a load up to an aligned vector, which a GPU allows past the end
  // of a buffer. Nothing reads the elements that it adds.
  while (!isWrite && parts.size() > 1 && !t.isUsed(parts.back()))
    parts = parts.drop_back();
  // A register of 64 bits may hold two of them.
  uint64_t length =
      parts.size() * bytes - (!isWrite && count > 1 && bytes == 8 ? 4 : 0);
  Value *pointer =
      t.emitAccess(!isWrite, t.takeSpace(), length, count * bytes, isWrite);
  for (auto [i, part] : enumerate(parts)) {
    Value *own = i ? b.CreatePtrAdd(pointer, b.getInt64(i * bytes)) : pointer;
    if (isWrite && part.name != "_")
      b.CreateAlignedStore(t.read(part, type), own, Align(1), isVolatile);
    else if (!isWrite)
      t.write(part,
              b.CreateAlignedLoad(b.getIntNTy(type.getWidth()), own, Align(1),
                                  isVolatile),
              type.isSigned());
  }
  // A policy for the cache may follow.
  t.skipOperands();
}

/// The frame has a pointer and the addend. A sum of f32 in global memory
/// flushes subnormal numbers.
template <typename Bits>
static Handler addAtomically(ptx::Type type, bool flushes) {
  const fltSemantics &format = type.kind == ptx::Type::BFloat
                                   ? APFloat::BFloat()
                               : type.bits == 16 ? APFloat::IEEEhalf()
                               : type.bits == 32 ? APFloat::IEEEsingle()
                                                 : APFloat::IEEEdouble();
  return [=, &format](Thread &thread) {
    auto flush = [&](const APFloat &x) {
      return flushes && x.isDenormal()
                 ? APFloat::getZero(format, x.isNegative())
                 : x;
    };
    auto decode = [&](Bits bits) {
      return flush(APFloat(format, APInt(type.bits, bits)));
    };
    Bits *cells = bit_cast<Bits *>(thread[0]);
    thread[0] = 0;
    for (unsigned lane = 0; lane < type.lanes; ++lane) {
      std::atomic_ref<Bits> cell(cells[lane]);
      APFloat addend = decode(thread[1] >> lane * type.bits);
      Bits old = cell;
      while (!cell.compare_exchange_weak(
          old, flush(decode(old) + addend).bitcastToAPInt().getZExtValue()))
        ;
      thread[0] |= uint64_t(old) << lane * type.bits;
    }
  };
}

static void translateAtomic(Translator &t, bool hasResult) {
  IRBuilderBase &b = t.builder;
  ptx::Type type = t.getType();
  t.takeConsistency();
  t.take("noftz");
  StringRef name = t.takeOneOf(
      {"and", "or", "xor", "cas", "exch", "add", "inc", "dec", "min", "max"});
  if (name.empty() || type.getWidth() < 16 || type.getWidth() > 64 ||
      (type.isFloat() ? name != "add" : type.lanes != 1))
    return t.refuse();
  Space space = t.takeSpace();
  unsigned bytes = type.getWidth() / 8;
  Value *pointer =
      t.emitAccess(hasResult, space, bytes, bytes, /*isWrite=*/true);
  Value *operand = t.read(hasResult + 1, type), *old = nullptr;
  constexpr auto order = AtomicOrdering::SequentiallyConsistent;
  if (type.isFloat()) {
    t.call(type.bits == 16 ? addAtomically<uint16_t>(type, false)
           : type.bits == 32
               ? addAtomically<uint32_t>(type, space == Space::Global)
               : addAtomically<uint64_t>(type, false),
           {b.CreatePtrToInt(pointer, b.getInt64Ty()), operand});
    old = t.getResult();
  } else if (name == "cas") {
    old = b.CreateExtractValue(
        b.CreateAtomicCmpXchg(pointer, operand, t.read(hasResult + 2, type), {},
                              order, order),
        0);
  } else {
    using Op = AtomicRMWInst;
    Op::BinOp op = StringSwitch<Op::BinOp>(name)
                       .Case("and", Op::And)
                       .Case("or", Op::Or)
                       .Case("xor", Op::Xor)
                       .Case("exch", Op::Xchg)
                       .Case("inc", Op::UIncWrap)
                       .Case("dec", Op::UDecWrap)
                       .Case("min", type.isSigned() ? Op::Min : Op::UMin)
                       .Case("max", type.isSigned() ? Op::Max : Op::UMax)
                       .Default(Op::Add);
    old = b.CreateAtomicRMW(op, pointer, operand, {}, order);
  }
  if (hasResult)
    t.write(old);
}

static uint64_t getWindow(Space space) {
  return space == Space::Shared || space == Space::Cluster ? sharedWindow
         : space == Space::Local                           ? localWindow
                                                           : 0;
}

/// Local memory that a function allocates as it runs.
static bool translateStack(Translator &t) {
  if (t.name == "alloca") {
    t.take("local");
    t.call([](Thread &thread) { thread[0] = thread.pushLocal(thread[0]); },
           t.read(1, t.getType()));
    t.writeResults();
    t.skipOperands();
  } else if (t.name == "stacksave") {
    t.getType();
    t.call([](Thread &thread) { thread[0] = thread.localCount; });
    t.writeResults();
  } else if (t.name == "stackrestore") {
    t.call(
        [](Thread &thread) {
          thread.localCount = std::min(thread.localCount, thread[0]);
        },
        t.read(0, t.getType()));
  } else {
    return false;
  }
  return true;
}

bool graft::sim::translateAccess(Translator &t) {
  IRBuilderBase &b = t.builder;
  if (t.name == "mov") {
    translateMove(t);
  } else if (t.name == "ld" || t.name == "ldu" || t.name == "st") {
    translateLoadOrStore(t, /*isWrite=*/t.name == "st");
  } else if (t.name == "atom" || t.name == "red") {
    translateAtomic(t, /*hasResult=*/t.name == "atom");
  } else if (t.name == "cvta") {
    uint64_t window = getWindow(t.takeSpace());
    Value *address = b.CreateZExt(t.read(1, t.getType()), b.getInt64Ty());
    t.write(b.CreateAdd(address, b.getInt64(t.take("to") ? -window : window)));
  } else if (t.name == "isspacep") {
    uint64_t window = getWindow(t.takeSpace());
    Value *region = b.CreateLShr(t.read(1, ptx::b64), globalShift);
    t.write(window ? b.CreateICmpEQ(region, b.getInt64(window >> globalShift))
                   : b.CreateICmpUGE(region, b.getInt64(parameterRegion)));
  } else if (t.name == "mapa") {
    t.takeSpace();
    t.call(
        [](Thread &thread) {
          constexpr uint64_t field = UINT32_MAX >> blockShift << blockShift;
          // A rank that the cluster lacks is an error only in an access.
          thread[0] = (thread[0] & ~field) |
                      std::min((thread[1] + 1) << blockShift, field);
        },
        {t.read(1, t.getType()), t.read(2, ptx::b32)});
    t.writeResults();
  } else if (t.name == "prefetch" || t.name == "prefetchu") {
    t.takeSpace();
    t.takeConsistency();
    t.takeOneOf({"L1", "L2", "tensormap"});
    t.skipOperands();
  } else {
    return translateStack(t);
  }
  return true;
}
