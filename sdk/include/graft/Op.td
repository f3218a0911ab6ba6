// The ODS base classes of a Graft op.

#ifndef GRAFT_OP_TD
#define GRAFT_OP_TD

include "mlir/Dialect/Transform/IR/TransformDialect.td"
include "mlir/Dialect/Transform/IR/TransformTypes.td"
include "mlir/Dialect/Transform/Interfaces/MatchInterfaces.td"
include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Graft_Trait<string name> : NativeOpTrait<name> {
  let cppNamespace = "::graft";
}

// An op takes one of these three (see graft/Effects.h), or declares the methods
// of MemoryEffectsOpInterface.
def Graft_ConsumesTarget
    : TraitList<[MemoryEffectsOpInterface, Graft_Trait<"ConsumesTarget">]>;
def Graft_ModifiesTarget
    : TraitList<[MemoryEffectsOpInterface, Graft_Trait<"ModifiesTarget">]>;
def Graft_ReadsTarget
    : TraitList<[MemoryEffectsOpInterface, Graft_Trait<"ReadsTarget">]>;

def Graft_ApplyToEach : Graft_Trait<"ApplyToEach">;

// An op whose number attributes can be params takes this trait, lists them in
// `paramNames`, ends its arguments with Graft_Params, and has
// custom<NamedParams> in its format (see graft/NamedParams.h).
def Graft_TakesParams : Graft_Trait<"TakesParams">;
defvar Graft_Params = (ins Variadic<TransformParamTypeInterface>:$params,
                           OptionalAttr<StrArrayAttr>:$param_names);

// The op `transform.<mnemonic>`, as a class in namespace graft::ops.
class Graft_Op<string mnemonic, list<Trait> traits = []>
    : Op<Transform_Dialect, mnemonic, traits> {
  let cppNamespace = "::graft::ops";

  // The dialects whose ops this one creates, such as ["scf", "tensor"].
  list<string> generates = [];
  // The attributes that `params(...)` can stand in for.
  list<string> paramNames = [];
  // Declares that it preserves the payload's meaning or refuses, as a twin does,
  // so that strict=true allows it. An op named graft.* need not say so.
  bit keepsMeaning = 0;
  // Further members of the class.
  code declarations = "";

  // For the op reference: when the op refuses, one case an entry; and an
  // example, as payload and as steps that can use `%root` and the type `!op`.
  list<string> refuses = [];
  code examplePayload = "";
  code exampleSteps = "";

  code baseDeclarations = "";
  let extraClassDeclaration = baseDeclarations # declarations #
    !if(!empty(paramNames), "", [{
      static ::llvm::SmallVector<::llvm::StringRef> getKnownParamNames() {
        return {"}] # !interleave(paramNames, "\", \"") # [{"};
      }
    }]);
}

// An op that treats each payload op of its first operand alone. `payload` is the
// C++ type of the ops it accepts.
class Graft_EachOp<string mnemonic, string payload, list<Trait> traits>
    : Graft_Op<mnemonic, [TransformOpInterface, Graft_ApplyToEach] # traits> {
  // Declares checkOne, which runs just before applyToOne.
  bit hasCheck = 0;

  let baseDeclarations = [{
    ::graft::Outcome applyToOne(::graft::TransformRewriter &rewriter,
                                }] # payload # [{ op,
                                ::graft::ResultList &results,
                                ::graft::Target &target);
  }] # !if(hasCheck, "::graft::Outcome checkOne(" # payload #
                         " op, ::graft::Target &target);\n", "");
}

#endif // GRAFT_OP_TD
