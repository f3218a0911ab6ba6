// What the error for a front end's own dialect adds to MLIR's words.

#include "FrontEnds.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/LineIterator.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace mlir;

constexpr StringLiteral forTorch =
    "run 'torch-mlir-opt --torch-backend-to-linalg-on-tensors-backend-pipeline'"
    " first, or export with output_type=\"linalg-on-tensors\"";

constexpr std::pair<StringLiteral, StringLiteral> hints[] = {
    {"stablehlo", "run 'stablehlo-opt --stablehlo-legalize-to-linalg' first"},
    {"chlo", "run 'stablehlo-opt --chlo-legalize-to-stablehlo "
             "--stablehlo-legalize-to-linalg' first"},
    {"vhlo", "run 'stablehlo-opt --stablehlo-deserialize "
             "--stablehlo-legalize-to-linalg' first"},
    {"mhlo", "run 'mlir-hlo-opt --hlo-legalize-to-stablehlo' and then "
             "'stablehlo-opt --stablehlo-legalize-to-linalg' first"},
    {"torch", forTorch},
    {"torch_c", forTorch},
    {"onnx", "give Graft the .onnx file itself, or run 'onnx-mlir-opt "
             "--convert-onnx-to-tosa' first"},
    {"tfl", "run 'tosa-converter-for-tflite' on the .tflite file first"},
};

/// The line that holds `location`, up to there.
static std::string readLineUpTo(Location location) {
  auto place = dyn_cast<FileLineColLoc>(location);
  if (!place || !llvm::sys::fs::is_regular_file(place.getFilename().strref()))
    return "";
  auto file = llvm::MemoryBuffer::getFile(place.getFilename().strref());
  if (!file)
    return "";
  for (llvm::line_iterator line(**file); !line.is_at_end(); ++line)
    if (line.line_number() == place.getLine())
      return line->take_front(place.getColumn()).str();
  return "";
}

static void addHint(Diagnostic &diag) {
  std::string message = diag.str(), text = message;
  // For an op in the generic form, MLIR names neither it nor its dialect.
  if (StringRef(message).starts_with("operation being parsed with an unreg"))
    text = readLineUpTo(diag.getLocation());
  for (auto [dialect, hint] : hints) {
    auto mentions = [&](StringRef before, StringRef after) {
      return StringRef(text).contains((before + dialect + after).str());
    };
    if ((!mentions("'", ".") && !mentions("\"", ".") && !mentions("!", ".") &&
         !mentions("\"", "\"<") && !mentions("dialect '", "'")) ||
        diag.getLocation()
            .getContext()
            ->getDialectRegistry()
            .getDialectAllocator(dialect))
      continue;
    // That leaves out MLIR's list of all other dialects, and its advice on a
    // flag which would only put off the error.
    diag = Diagnostic(diag.getLocation(), diag.getSeverity());
    diag << Twine(StringRef(message).split(". If this is").first.rtrim() +
                  "; " + hint);
    return;
  }
}

void graft::registerDialectHints(DialectRegistry &registry) {
  // The dialect loads when the parser meets a function, so this handler is
  // newer than the one that prints, and sees each diagnostic first.
  registry.addExtension(+[](MLIRContext *context, func::FuncDialect *) {
    context->getDiagEngine().registerHandler([](Diagnostic &diag) {
      if (diag.getSeverity() == DiagnosticSeverity::Error)
        addHint(diag);
      return failure();
    });
  });
}
