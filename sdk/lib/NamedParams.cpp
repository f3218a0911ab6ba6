#include "graft/NamedParams.h"

#include "graft/Spelling.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace graft;

LogicalResult graft::detail::verifyNamedParams(Operation *op, size_t numParams,
                                               ArrayRef<StringRef> known) {
  auto names = op->getAttrOfType<ArrayAttr>("param_names");
  size_t numNames = names ? names.size() : 0;
  if (numNames != numParams)
    return op->emitOpError("expected one name for each of the ")
           << numParams << " params, got " << numNames;
  if (!names)
    return success();

  llvm::StringSet<> seen;
  for (StringRef name : names.getAsValueRange<StringAttr>()) {
    if (!llvm::is_contained(known, name))
      return op->emitOpError("has no param '")
             << name << "'" << suggestName(name, known);
    if (!seen.insert(name).second)
      return op->emitOpError("is given the param '") << name << "' twice";
  }
  return success();
}

/// Parses a type after each operand if `types` is not null.
static ParseResult parseParams(OpAsmParser &parser, UnresolvedOperands &params,
                               ArrayAttr &names, SmallVectorImpl<Type> *types) {
  if (failed(parser.parseOptionalKeyword("params")))
    return success();
  SmallVector<StringRef> parsed;
  auto parseOne = [&] {
    return failure(parser.parseKeyword(&parsed.emplace_back()) ||
                   parser.parseEqual() ||
                   parser.parseOperand(params.emplace_back()) ||
                   (types && parser.parseColonType(types->emplace_back())));
  };
  if (parser.parseCommaSeparatedList(OpAsmParser::Delimiter::Paren, parseOne))
    return failure();
  names = parser.getBuilder().getStrArrayAttr(parsed);
  return success();
}

ParseResult graft::parseNamedParams(OpAsmParser &parser,
                                    UnresolvedOperands &params,
                                    ArrayAttr &names) {
  return parseParams(parser, params, names, nullptr);
}

ParseResult graft::parseNamedParams(OpAsmParser &parser,
                                    UnresolvedOperands &params,
                                    ArrayAttr &names,
                                    SmallVectorImpl<Type> &types) {
  return parseParams(parser, params, names, &types);
}

void graft::printNamedParams(OpAsmPrinter &printer, Operation *op,
                             OperandRange params, ArrayAttr names) {
  printNamedParams(printer, op, params, names, TypeRange());
}

void graft::printNamedParams(OpAsmPrinter &printer, Operation *,
                             OperandRange params, ArrayAttr names,
                             TypeRange types) {
  if (params.empty())
    return;
  printer << " params(";
  llvm::interleaveComma(llvm::seq(params.size()), printer, [&](size_t i) {
    printer << cast<StringAttr>(names[i]).getValue() << " = " << params[i];
    if (!types.empty())
      printer << " : " << types[i];
  });
  printer << ")";
}
