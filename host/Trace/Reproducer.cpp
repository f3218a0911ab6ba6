#include "Trace/Reproducer.h"

#include "graft/Files.h"

#include "mlir/Dialect/Transform/IR/TransformDialect.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/WithColor.h"

using namespace mlir;
using namespace graft;

/// LLVM cannot remove a signal handler, so the handler goes through this.
static Reproducer *active = nullptr;

Reproducer::Reproducer(std::string path, std::vector<std::string> flags)
    : path(std::move(path)), flags(std::move(flags)) {
  active = this;
  llvm::sys::AddSignalHandler(
      [](void *) {
        if (active)
          active->write();
      },
      nullptr);
}

Reproducer::~Reproducer() { active = nullptr; }

/// `word` as a POSIX shell reads it, on one line.
static std::string quote(StringRef word) {
  std::string text = llvm::join(llvm::split(word, '\''), "'\\''");
  std::ranges::replace_if(
      text, [](char c) { return c == '\n' || c == '\r'; }, ' ');
  return "'" + text + "'";
}

std::string Reproducer::getCommand(MLIRContext *context, StringRef flag) const {
  std::string command = "graft-opt %s " + quote(flag);
  for (StringRef other : flags)
    command += " " + quote(other);
  if (context->allowsUnregisteredDialects())
    command += " --allow-unregistered-dialect";
  return command;
}

static std::string print(Operation *op) {
  std::string text;
  llvm::raw_string_ostream os(text);
  OwningOpRef<Operation *>(op->clone())->print(os);
  return text;
}

void Reproducer::prepare(const ScheduleAction::Facts &schedule) {
  MLIRContext *context = schedule.payload->getContext();
  std::string options = schedule.options, body;
  if (schedule.schedule) {
    // Side by side, so that no step finds the schedule in its payload.
    OwningOpRef<ModuleOp> both = ModuleOp::create(schedule.payload->getLoc());
    auto builder = OpBuilder::atBlockEnd(both->getBody());
    builder.clone(*schedule.schedule)
        ->removeAttr(SymbolTable::getSymbolAttrName());
    Operation *payload = builder.clone(*schedule.payload);
    if (!StringRef(options).contains("debug-payload-root-tag=")) {
      payload->setAttr(transform::TransformDialect::kTargetTagAttrName,
                       builder.getStringAttr("payload"));
      options += " debug-payload-root-tag=payload";
    }
    body = print(*both);
  } else {
    body = print(schedule.payload);
  }
  text = "// RUN: " + getCommand(context, "--graft-interpreter=" + options) +
         "\n\n" + body;
}

void Reproducer::prepare(const StageAction::Facts &stage) {
  text = "// RUN: echo " + quote(stage.replay) + " | " +
         getCommand(stage.payload->getContext(), "--config=/dev/stdin") +
         "\n\n" + print(stage.payload);
}

void Reproducer::write() {
  if (text.empty() || std::exchange(isWritten, true))
    return;
  if (succeeded(writeFiles({{path, text}})))
    llvm::WithColor::note() << "wrote the reproducer '" << path << "'\n";
}
