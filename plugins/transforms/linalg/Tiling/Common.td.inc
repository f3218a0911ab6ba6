// What the ODS records of the tiling ops share. A file that ends in .td would
// have to define ops of its own.

defvar TilingDialects = ["affine", "arith", "linalg", "memref", "scf", "tensor"];

defvar SlicingRefusals = [
  "an indexing map that slices cannot follow: one that runs backwards, or has a `mod` or a division that the tiles do not line up with.",
  "a buffer whose layout is not strided."];

defvar NumberRefusals = [
  "a number that is negative, or is not an integer; more of them than the op has loops.",
  "a run-time number that is not an index, is not available at the op, or is known not to be positive."];

defvar TilingRefusals = NumberRefusals # SlicingRefusals # [
  "tiles along the dimension that `linalg.softmax` normalizes, or within the window of a Winograd transform.",
  "tiles of a `linalg.unpack` whose greatest size is a multiple of an inner tile while their offsets may not be.",
  "an op that MLIR cannot tile, such as a `tensor.pad` whose value varies."];

defvar MappingRefusals = [
  "a mapping that does not have one entry for each tiled loop, or has one twice."];

defvar ConcurrencyRefusals = [
  "a reduction loop shared among threads, or threads whose slices of an init overlap."];

defvar OrderRefusals = [
  "a new order for the iterations of a reduction whose result or side effects may depend on it."];

defvar InterchangeRefusals = [
  "an interchange that is not a permutation, or is longer than the op has loops."];
