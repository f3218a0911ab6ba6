// `mma.sync`, and the moves of matrices between registers and shared memory.

#include "Simulator/TensorCore.h"
#include "Simulator/Translator.h"

using namespace llvm;
using namespace graft::sim;
using ptx::Space;

/// The frame has the registers of A, of B and of C.
static void translateMma(Translator &t) {
  Product product;
  product.sum = t.getType(0);
  product.a = t.getType(1);
  product.b = t.getType(2);
  product.saturates = t.take("satfinite");
  product.capability = t.environment.getCapability();
  t.take("rn");
  if (!parseShape(t.takeNumbered("m"), product) || !t.take("row") ||
      !t.take("col") || t.getType(3) != product.sum || product.n != 8 ||
      !product.isValid())
    return t.refuse();

  ptx::Type word = product.a == ptx::f64 ? ptx::b64 : ptx::b32;
  unsigned inA = Product::countRegisters(product.m * product.k, product.a);
  unsigned inB = Product::countRegisters(product.n * product.k, product.b);
  Values frame;
  t.readParts(1, inA, word, frame);
  t.readParts(2, inB, word, frame);
  t.readParts(3, Product::countRegisters(product.m * product.n, product.sum),
              word, frame);
  t.title = "mma.sync";
  t.callWaiting(
      [=](Thread &thread) {
        thread.joinWarp([&](Lanes lanes) {
          Matrices &matrices = getMatrices();
          product.gatherA(lanes, 0, matrices);
          product.gatherB(lanes, inA, matrices);
          product.gatherSums(lanes, inA + inB, matrices);
          product.multiply(matrices);
          product.scatterSums(matrices, lanes);
        });
      },
      frame);
  t.writeResults();
}

/// Lane `8 * i + j` gives the address of row j of matrix i. The frame has the
/// registers, and then that address.
static void translateMove(Translator &t, bool isStore) {
  unsigned count = 0;
  t.takeNumbered("x").getAsInteger(10, count);
  bool transposes = t.take("trans");
  Space space = t.takeSpace();
  if (!t.take("m8n8") || t.getType() != ptx::b16 ||
      !is_contained({1U, 2U, 4U}, count))
    return t.refuse();
  Values frame;
  if (isStore)
    t.readParts(1, count, ptx::b32, frame);
  frame.resize(count, t.getConstant(0));
  frame.push_back(t.readAddress(!isStore, space));

  auto move = [=](Lanes lanes) {
    for (unsigned matrix = 0; matrix < count; ++matrix) {
      uint16_t *rows[8];
      for (auto [i, row] : enumerate(rows))
        row = bit_cast<uint16_t *>((*lanes[8 * matrix + i])[count]);
      for (auto [lane, thread] : enumerate(lanes)) {
        size_t line = lane / 4, place = lane % 4 * 2;
        uint16_t &low = transposes ? rows[place][line] : rows[line][place];
        uint16_t &high =
            transposes ? rows[place + 1][line] : rows[line][place + 1];
        uint64_t &word = (*thread)[matrix];
        if (isStore)
          low = word, high = word >> 16;
        else
          word = low | uint32_t(high) << 16;
      }
    }
  };
  t.title = t.name;
  t.callWaiting(
      [=](Thread &thread) {
        if (thread.getLane() < 8 * count) {
          char *row = thread.access({space, thread[count], 16, 16, isStore});
          thread[count] = bit_cast<uint64_t>(row);
          if (isStore)
            thread.noteWrite(row, 16);
        }
        thread.joinWarp(move);
      },
      frame);
  if (!isStore)
    t.writeResults();
}

bool graft::sim::translateMatrix(Translator &t) {
  if (!is_contained({"mma", "ldmatrix", "stmatrix"}, t.name) ||
      !t.take("sync") || !t.take("aligned"))
    return false;
  if (t.name == "mma")
    translateMma(t);
  else
    translateMove(t, /*isStore=*/t.name == "stmatrix");
  return true;
}
