// A plugin for clang-tidy that keeps the checks from walking system headers.
// clang-tidy reports nothing there, but without this it reads and visits every
// declaration of the precompiled header, which is nine tenths of its time.
// A check can still follow a call, a type or a base class into those headers.

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/ASTContext.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Frontend/FrontendPluginRegistry.h"

using namespace clang;

namespace {

class NarrowTraversal : public ASTConsumer {
  void HandleTranslationUnit(ASTContext &context) override {
    const SourceManager &sources = context.getSourceManager();
    std::vector<Decl *> scope;
    // This leaves the precompiled header unread: it has only system headers.
    for (Decl *decl : context.getTranslationUnitDecl()->noload_decls()) {
      SourceLocation location = decl->getLocation();
      if (location.isValid() && !sources.isInSystemHeader(location))
        scope.push_back(decl);
    }
    context.setTraversalScope(scope);
  }
};

class NarrowTraversalAction : public PluginASTAction {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &,
                                                 StringRef) override {
    return std::make_unique<NarrowTraversal>();
  }
  bool ParseArgs(const CompilerInstance &,
                 const std::vector<std::string> &) override {
    return true;
  }
  ActionType getActionType() override { return AddBeforeMainAction; }
};

} // namespace

static FrontendPluginRegistry::Add<NarrowTraversalAction>
    registration("graft-tidy-scope", "Skips the system headers' declarations");
