#include "Operators/Common.h"

namespace graft::onnx {

static Tensor convertIf(Node &node) {
  return node.setOutputs(branch(
      node.input(0), [&] { return node.run("then_branch", {}); },
      [&] { return node.run("else_branch", {}); }));
}

static Tensor makeTrue(Node &node) {
  return fromExtents(node, DataType::Bool, {}, Extent(1));
}

/// One iteration of a Loop, whose condition has held so far. Gives the next
/// condition, the carried values, and the scan outputs; null ones after an
/// error.
static Tensors iterate(Node &node, Tensor counter, ArrayRef<Tensor> carried) {
  size_t count = carried.size() + 1;
  Tensors results =
      node.run("body", join<Tensors>(counter, makeTrue(node), carried), count);
  if (!node.check(results.size() >= count, "expected a body of at least " +
                                               Twine(count) + " outputs, got " +
                                               Twine(results.size())))
    return Tensors(count);
  return results;
}

/// Runs a Loop that may end early. Gives the number of iterations, the last
/// condition and the carried values.
static Tensors runWhile(Node &node, ArrayRef<Tensor> initial) {
  Tensor limit = node.input(0);
  return whileLoop(
      node,
      join<Tensors>(fromExtents(node, DataType::Int64, {}, Extent(0)),
                    reshape(node.input(1) ? node.input(1) : makeTrue(node), {}),
                    initial),
      [&](ArrayRef<Tensor> carried) {
        Scalar goesOn = carried[1].item();
        if (!limit)
          return goesOn;
        Scalar count = carried[0].item();
        return goesOn & (count < limit.item());
      },
      [&](ArrayRef<Tensor> carried) {
        Tensors results = iterate(node, carried[0], carried.drop_front(2));
        results.front() = reshape(results.front(), {});
        return join<Tensors>(
            map(carried[0], [&] { return carried[0].read() + 1; }), results);
      });
}

static Tensor convertLoop(Node &node) {
  Tensor limit = node.input(0), condition = node.input(1);
  if (!node.check(node.getInputs().size() >= 2 && (limit || condition),
                  "expected a trip count or a condition"))
    return {};
  ArrayRef<Tensor> initial = node.getInputs().drop_front(2);
  auto step = [&](Extent i, ArrayRef<Tensor> carried) {
    return iterate(node, fromExtents(node, DataType::Int64, {}, i), carried);
  };
  auto runFor = [&](Extent count) {
    return forLoop(node, count, initial,
                   [&](Extent i, ArrayRef<Tensor> carried) {
                     return join<Tensors>(llvm::drop_begin(step(i, carried)));
                   });
  };
  // Only the converted body tells whether its condition always holds. It is
  // tried in a loop of no iterations, which nothing uses.
  bool isCounted = !condition;
  if (limit && condition.getSplat() == 1)
    forLoop(node, 0, initial, [&](Extent i, ArrayRef<Tensor> carried) {
      isCounted = step(i, carried).front().getSplat() == 1;
      return Tensors(carried);
    });
  if (isCounted)
    return node.setOutputs(runFor(max(toExtent(limit.item()), 0)));
  // The scan outputs need room, so a first run counts the iterations.
  Tensors results = runWhile(node, initial);
  if (node.getNumOutputs() <= initial.size())
    return node.setOutputs(ArrayRef(results).drop_front(2));
  return node.setOutputs(runFor(toExtent(results.front().item())));
}

/// `inputs` are the states, and then `numScanned` tensors to scan.
static Tensors scan(Node &node, ArrayRef<Tensor> inputs, size_t numScanned,
                    StringRef directions) {
  auto getEntry = [&](StringRef name, size_t i) {
    Axes list = node.getInts(name);
    node.check(list.empty() || i < list.size(), "there are too few " + name);
    return i < list.size() ? list[i] : 0;
  };
  ArrayRef<Tensor> states = inputs.drop_back(numScanned);
  Tensors scanned;
  for (auto [i, x] : llvm::enumerate(inputs.take_back(numScanned))) {
    scanned.push_back(moveAxis(
        x, node.toAxis(getEntry("scan_input_axes", i), x.getRank()), 0));
    node.check(isEqual(scanned.back().dim(0), scanned.front().dim(0)),
               "the scanned inputs differ in length");
  }
  Extent count = scanned.front().dim(0);
  Tensors results =
      forLoop(node, count, states, [&](Extent step, ArrayRef<Tensor> carried) {
        Tensors arguments(carried);
        for (auto [i, x] : llvm::enumerate(scanned))
          arguments.push_back(
              take(x, 0, getEntry(directions, i) ? count - 1 - step : step));
        return node.run("body", arguments, states.size());
      });
  for (auto [i, y] : llvm::enumerate(llvm::drop_begin(results, states.size())))
    y = moveAxis(getEntry("scan_output_directions", i) ? flip(y, 0) : y, 0,
                 node.toAxis(getEntry("scan_output_axes", i), y.getRank()));
  return results;
}

static Tensor convertScan(Node &node) {
  // In opset 8, lengths come first, and every other input has a batch.
  bool hasBatch = node.getOpset() < 9;
  int64_t numScanned = node.getInt("num_scan_inputs");
  node.check(!hasBatch || !node.input(0), "sequence_lens are not supported");
  if (!node.check(numScanned > 0 &&
                      numScanned <= std::ssize(node.getInputs()) - hasBatch,
                  "num_scan_inputs does not fit the inputs"))
    return {};
  ArrayRef<Tensor> inputs = node.getInputs().drop_front(hasBatch);
  if (!hasBatch)
    return node.setOutputs(
        scan(node, inputs, numScanned, "scan_input_directions"));
  Extent batch = inputs.front().dim(0);
  return node.setOutputs(
      forLoop(node, batch, {}, [&](Extent i, ArrayRef<Tensor>) {
        Tensors sample;
        for (Tensor x : inputs)
          sample.push_back(take(expectShape(x, withExtent(x, 0, batch)), 0, i));
        return scan(node, sample, numScanned, "directions");
      }));
}

Family getControlFlow() {
  static constexpr Operator table[] = {
      {"If", 1, 1, 1, "else_branch then_branch", convertIf,
       "Unless the condition is known, the branches must agree in rank."},
      {"Loop", 1, 0, many, "body", convertLoop,
       "Carried values keep their shapes. One that has scan outputs and may "
       "end early runs twice."},
      {"Scan", 8, 0, many,
       "body directions num_scan_inputs scan_input_axes scan_input_directions "
       "scan_output_axes scan_output_directions",
       convertScan, "Without the `sequence_lens` of opset 8."},
  };
  return {"Control flow", table};
}

} // namespace graft::onnx
