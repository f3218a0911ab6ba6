#include "Run/Profile.h"

#include "Support/Isolation.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace graft;

/// The time of any further ones counts as outside the kernels.
constexpr size_t maxKernels = 1 << 16;

namespace {

/// Text that is too long loses its start, since a path ends in what matters.
template <size_t Size>
struct Text {
  void set(StringRef text) {
    text.take_back(Size - 1).str().copy(chars.data(), Size);
  }
  std::string get() const { return llvm::json::fixUTF8(chars.data()); }

  std::array<char, Size> chars;
};

struct Row {
  Text<96> name;
  Text<384> location;
  uint64_t calls;
  double seconds, operations, bytes;

  /// In billions a second.
  std::optional<double> getRate(double amount) const {
    return amount > 0 && seconds > 0 ? std::optional(amount / seconds * 1e-9)
                                     : std::nullopt;
  }
};

} // namespace

/// It starts as zeros, and only the rows in use take memory.
struct Profile::Table {
  size_t numRuns, numRows;
  double otherSeconds;
  std::array<Row, maxKernels> rows;

  /// The kernels that ran, the slowest first.
  std::vector<const Row *> sort() const {
    std::vector<const Row *> sorted;
    for (const Row &row : ArrayRef(rows).take_front(numRows))
      if (row.calls != 0)
        sorted.push_back(&row);
    llvm::sort(sorted, [](const Row *a, const Row *b) {
      return std::pair(b->seconds, a) < std::pair(a->seconds, b);
    });
    return sorted;
  }

  /// Never 0.
  double getTotal() const {
    double total = otherSeconds;
    for (const Row &row : ArrayRef(rows).take_front(numRows))
      total += row.seconds;
    return std::max(total, std::numeric_limits<double>::min());
  }
};

Profile::Profile()
    : table(std::static_pointer_cast<Table>(allocateShared(sizeof(Table)))) {}

/// The op's name in its model, if it has one, and its place in a file.
static std::string describe(Location location) {
  std::string text;
  if (auto named = location->findInstanceOf<NameLoc>())
    text = named.getName().str();
  if (auto place = location->findInstanceOf<FileLineColLoc>();
      place && place.getLine() != 0)
    text += llvm::formatv("{0}{1}:{2}:{3}", text.empty() ? "" : " at ",
                          place.getFilename().getValue(), place.getLine(),
                          place.getColumn());
  return text;
}

void Profile::addRun(ArrayRef<KernelTime> kernels, double seconds) {
  kernels = kernels.take_front(maxKernels);
  bool isFirst = table->numRuns++ == 0;
  if (isFirst)
    table->numRows = kernels.size();
  for (auto [row, kernel] : llvm::zip(table->rows, kernels)) {
    if (isFirst) {
      row.name.set(kernel.name);
      row.location.set(describe(kernel.location));
    }
    seconds -= kernel.seconds;
    if (isFirst || kernel.seconds < row.seconds)
      std::tie(row.calls, row.seconds, row.operations, row.bytes) = std::tie(
          kernel.calls, kernel.seconds, kernel.operations, kernel.bytes);
  }
  // Kernels that threads call at once can add up to more than the run.
  seconds = std::max(seconds, 0.0);
  table->otherSeconds =
      isFirst ? seconds : std::min(table->otherSeconds, seconds);
}

void Profile::print(raw_ostream &os) const {
  constexpr StringRef other = "outside the kernels";
  std::vector<const Row *> rows = table->sort();
  size_t width = other.size();
  for (const Row *row : rows)
    width = std::max(width, row->name.get().size());
  double total = table->getTotal();
  auto printTime = [&](double seconds) {
    os << llvm::format("%10.4f %5.1f%%", seconds * 1e3, 100 * seconds / total);
  };
  os << "        ms  share  calls  GFLOP/s     GB/s  "
     << llvm::left_justify("kernel", width) << "  location\n";
  for (const Row *row : rows) {
    printTime(row->seconds);
    os << llvm::format_decimal(static_cast<int64_t>(row->calls), 7);
    for (double amount : {row->operations, row->bytes}) {
      if (std::optional<double> rate = row->getRate(amount))
        os << llvm::format("%9.1f", *rate);
      else
        os << llvm::right_justify("-", 9);
    }
    os << "  " << llvm::left_justify(row->name.get(), width) << "  "
       << row->location.get() << "\n";
  }
  printTime(table->otherSeconds);
  os.indent(27) << other << "\n";
}

llvm::json::Object Profile::toJson() const {
  double total = table->getTotal();
  llvm::json::Array kernels;
  for (const Row *row : table->sort())
    kernels.push_back(
        llvm::json::Object{{"name", row->name.get()},
                           {"location", row->location.get()},
                           {"calls", row->calls},
                           {"seconds", row->seconds},
                           {"share", row->seconds / total},
                           {"flops", row->operations},
                           {"bytes", row->bytes},
                           {"gflops", row->getRate(row->operations)},
                           {"gbytes_per_second", row->getRate(row->bytes)}});
  return llvm::json::Object{{"kernels", std::move(kernels)},
                            {"other_seconds", table->otherSeconds},
                            {"other_share", table->otherSeconds / total}};
}
