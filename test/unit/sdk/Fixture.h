// A context that parses unregistered ops, and keeps the diagnostics it is
// given.

#ifndef GRAFT_TEST_UNIT_SDK_FIXTURE_H
#define GRAFT_TEST_UNIT_SDK_FIXTURE_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Transform/IR/TransformDialect.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"

#include <gtest/gtest.h>

class IRTest : public testing::Test {
protected:
  IRTest() {
    context.allowUnregisteredDialects();
    context.loadDialect<mlir::arith::ArithDialect,
                        mlir::transform::TransformDialect>();
    context.getDiagEngine().registerHandler([this](mlir::Diagnostic &diag) {
      messages += diag.str();
      for (mlir::Diagnostic &note : diag.getNotes())
        messages += " | " + note.str();
    });
  }

  void parse(llvm::StringRef text) {
    module = mlir::parseSourceString<mlir::ModuleOp>(text, &context);
    ASSERT_TRUE(module) << messages;
  }

  /// The last op of this name.
  mlir::Operation *find(llvm::StringRef name) {
    mlir::Operation *found = nullptr;
    module->walk([&](mlir::Operation *op) {
      if (op->getName().getStringRef() == name)
        found = op;
    });
    return found;
  }

  mlir::MLIRContext context{mlir::MLIRContext::Threading::DISABLED};
  mlir::Builder builder{&context};
  mlir::OwningOpRef<mlir::ModuleOp> module;
  std::string messages;
};

#endif // GRAFT_TEST_UNIT_SDK_FIXTURE_H
