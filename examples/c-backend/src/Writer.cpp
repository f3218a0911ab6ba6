// Functions, and the ops of arith and scf.

#include "Writer.h"

#include "Scalars.h"
#include "graft/Backend/Attributes.h"
#include "graft/Types.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace cbackend;
using llvm::formatv;

/// Empty if C has no type for it.
static std::string getVariableType(Type type) {
  auto buffer = dyn_cast<MemRefType>(type);
  if (!buffer)
    return getScalarType(type);
  return buffer.isStrided() && !getScalarType(buffer.getElementType()).empty()
             ? "GRAFT_buffer"
             : "";
}

std::string CWriter::name(Value value) {
  auto [entry, isNew] = names.try_emplace(value);
  if (isNew)
    entry->second = formatv("v{0}", numVariables++);
  return entry->second;
}

Texts CWriter::name(ValueRange values) {
  return llvm::map_to_vector(values, [&](Value value) { return name(value); });
}

void CWriter::declare(Value value, const std::string &initializer) {
  line("{0} {1} = {2};", getVariableType(value.getType()), name(value),
       initializer);
}

void CWriter::declare(ValueRange values, ValueRange sources) {
  for (auto [index, value] : llvm::enumerate(values))
    declare(value, sources.empty() ? "{0}" : name(sources[index]));
}

void CWriter::assign(ValueRange variables, ValueRange values) {
  for (auto [variable, value] : llvm::zip(variables, values))
    line("{0} = {1};", name(variable), name(value));
}

void CWriter::returnUnless(const std::string &condition, StringRef status) {
  line("if (!{0}) return GRAFT_finish(heap, {1});", condition, status);
}

bool CWriter::writeScalarOp(Operation *op, const Texts &in) {
  if (op->getNumResults() != 1)
    return false;
  Value out = op->getResult(0);
  if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
    auto real = dyn_cast<FloatAttr>(constant.getValue());
    names[out] =
        writeLiteral(out.getType(),
                     real ? real.getValue().bitcastToAPInt()
                          : cast<IntegerAttr>(constant.getValue()).getValue());
  } else if (isa<arith::SelectOp>(op)) {
    declare(out, formatv("{0} ? {1} : {2}", in[0], in[1], in[2]));
  } else if (isa<arith::BitcastOp, UnrealizedConversionCastOp>(op) &&
             in.size() == 1 && out.getType().isIntOrFloat()) {
    declare(out, formatv("((union {{ {0} from; {1} to; }){{{2}}).to",
                         getScalarType(op->getOperand(0).getType()),
                         getScalarType(out.getType()), in[0]));
  } else if (std::string text = writeExpression(op, in); !text.empty()) {
    declare(out, text);
  } else {
    return false;
  }
  return true;
}

bool CWriter::writeControlOp(Operation *op, const Texts &in) {
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    // The results carry the values. The body has copies, so a yield may swap.
    declare(loop.getResults(), loop.getInitArgs());
    Type type = loop.getInductionVar().getType();
    std::string counter = name(loop.getInductionVar());
    bool isSigned = !loop.getUnsignedCmp();
    line("for ({0} {1} = {2}; {3} < {4}; {1} += {5}) {{", getScalarType(type),
         counter, in[0], isSigned ? asSigned(type, counter) : counter,
         isSigned ? asSigned(type, in[1]) : in[1], in[2]);
    declare(loop.getRegionIterArgs(), loop.getResults());
    writeBlock(*loop.getBody(), loop.getResults());
    line("}");
  } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    declare(loop.getResults(), ValueRange());
    declare(loop.getBeforeArguments(), loop.getInits());
    line("for (;;) {{");
    writeBlock(*loop.getBeforeBody(), {});
    assign(loop.getResults(), loop.getConditionOp().getArgs());
    line("if (!{0}) break;", name(loop.getConditionOp().getCondition()));
    declare(loop.getAfterArguments(), loop.getResults());
    writeBlock(*loop.getAfterBody(), loop.getBeforeArguments());
    line("}");
  } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
    declare(branch.getResults(), ValueRange());
    line("if ({0}) {{", in[0]);
    writeBlock(*branch.thenBlock(), branch.getResults());
    line("}");
    if (branch.elseBlock()) {
      line("else {{");
      writeBlock(*branch.elseBlock(), branch.getResults());
      line("}");
    }
  } else if (isa<cf::AssertOp>(op)) {
    returnUnless(in[0], op->hasAttr(graft::extentsAttrName)
                            ? "GRAFT_ERROR_EXTENTS"
                            : "GRAFT_ERROR_ASSERTION");
  } else {
    return isa<scf::YieldOp, scf::ConditionOp, func::ReturnOp>(op);
  }
  return true;
}

void CWriter::writeBlock(Block &block, ValueRange variables) {
  for (Operation &op : block) {
    auto refuse = [&] {
      hasFailed = true;
      return emitError(op.getLoc(), "the target 'c' cannot write '")
             << op.getName() << "'";
    };
    for (Type type : op.getResultTypes())
      if (!hasFailed && getVariableType(type).empty())
        refuse() << " of the type " << type;
    if (hasFailed)
      return;
    Texts in = name(op.getOperands());
    if (!writeScalarOp(&op, in) && !writeBufferOp(&op, in) &&
        !writeControlOp(&op, in))
      refuse() << "; a stage of the config must lower it";
  }
  assign(variables, block.back().getOperands());
}

LogicalResult CWriter::writeFunction(func::FuncOp function,
                                     const graft::CFunction &interface) {
  Texts parameters, initializers;
  for (graft::CParameter parameter : interface.getParameters()) {
    Type element = getElementTypeOrSelf(parameter.getType());
    if (getVariableType(parameter.getType()).empty())
      return emitError(function.getLoc(), "the target 'c' cannot pass ")
             << parameter.getType();
    auto buffer = dyn_cast<MemRefType>(parameter.getType());
    std::string given = formatv("p{0}", initializers.size());
    parameters.push_back(formatv(
        "{0}{1} {2}{3}", buffer && parameter.isReadOnly() ? "const " : "",
        graft::getCType(element), buffer ? "*" : "", given));
    Texts extents;
    while (buffer && extents.size() < buffer.getNumDynamicDims()) {
      extents.push_back(formatv("{0}_{1}", given, extents.size()));
      parameters.push_back("int64_t " + extents.back());
    }
    initializers.push_back(
        buffer ? describeDense("(void *)" + given, buffer, extents)
               : truncate(element, given));
  }

  numVariables = 0;
  line("int {0}({1}) {{", graft::getCName(function.getName()),
       parameters.empty() ? "void" : llvm::join(parameters, ", "));
  line("GRAFT_block *heap = NULL;");
  for (auto [argument, initializer] :
       llvm::zip(function.getArguments(), initializers)) {
    declare(argument, initializer);
    if (auto buffer = dyn_cast<MemRefType>(argument.getType())) {
      std::string status = formatv(
          "GRAFT_check({0}, {1}, {2})", name(argument), buffer.getRank(),
          graft::getElementBytes(buffer.getElementType()));
      line("if ({0}) return {0};", status);
    }
  }
  writeBlock(function.front(), {});
  line("return GRAFT_finish(heap, GRAFT_SUCCESS);");
  line("}");
  os << "\n";
  return failure(hasFailed);
}
