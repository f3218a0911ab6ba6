#include "Model/Functions.h"

#include "Limits.h"
#include "Operators/Table.h"
#include "graft/Report.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace graft::onnx {

Functions::Functions(const proto::ModelProto &model) {
  for (const proto::FunctionProto &function : model.functions()) {
    int64_t opset = getOpset(function.opset_import());
    functions.emplace(
        std::array{function.domain(), function.name(), getOverload(function)},
        Function{function, getDefaults(function),
                 opset ? opset : getOpset(model.opset_import())});
  }
}

const Function *Functions::find(const proto::NodeProto &node) const {
  auto found =
      functions.find({node.domain(), node.op_type(), getOverload(node)});
  return found == functions.end() ? nullptr : &found->second;
}

namespace {
class Survey {
public:
  Survey(const proto::ModelProto &model, const Functions &functions)
      : functions(functions) {
    for (const proto::OperatorSetIdProto &import : model.opset_import())
      versions[import.domain()] = import.version();
  }

  /// How many nodes they are once functions are inlined, up to past the limit.
  int64_t visit(const Repeated<proto::NodeProto> &nodes, int64_t opset,
                int64_t depth);
  std::string listUnsupported() const;

  std::string problem;

private:
  struct Uses {
    SmallVector<StringRef, 3> first;
    size_t count = 0;
  };

  int64_t visit(const Function &function, int64_t depth);
  void note(const proto::NodeProto &node, int64_t opset);

  const Functions &functions;
  StringMap<int64_t> versions;
  /// Negative while it is being visited.
  DenseMap<const Function *, int64_t> sizes;
  std::map<std::string, Uses> unsupported;
};
} // namespace

void Survey::note(const proto::NodeProto &node, int64_t opset) {
  bool isStandard = isStandardDomain(node.domain());
  const Operator *known = isStandard ? findOperator(node.op_type()) : nullptr;
  if (known && known->since <= opset)
    return;
  std::string key = quote(node.op_type()) + " of ";
  if (!isStandard)
    key += quote(node.domain()) + ", ";
  key += "opset " + itostr(isStandard ? opset : versions.lookup(node.domain()));
  if (known)
    key += " (it begins at " + itostr(known->since) + ")";
  Uses &uses = unsupported[key];
  if (uses.count++ < 3)
    uses.first.push_back(getLabel(node));
}

int64_t Survey::visit(const Function &function, int64_t depth) {
  auto [entry, isNew] = sizes.try_emplace(&function, -1);
  if (!isNew && entry->second < 0)
    problem =
        "the function " + quote(function.definition.name()) + " calls itself";
  if (!isNew)
    return entry->second;
  int64_t size = visit(function.definition.node(), function.opset, depth);
  return sizes[&function] = size;
}

int64_t Survey::visit(const Repeated<proto::NodeProto> &nodes, int64_t opset,
                      int64_t depth) {
  if (depth > limits::depth)
    problem = "functions and subgraphs are nested more than " +
              itostr(limits::depth) + " deep";
  int64_t size = 0;
  for (const proto::NodeProto &node : nodes) {
    if (!problem.empty())
      break;
    const Function *function = functions.find(node);
    if (!function && isStandardDomain(node.domain()) &&
        (opset < limits::oldestOpset || opset > limits::newestOpset))
      problem = "expected an opset from " + itostr(limits::oldestOpset) +
                " to " + itostr(limits::newestOpset) + ", got " +
                (opset ? itostr(opset) : "none");
    if (function)
      size += visit(*function, depth + 1);
    else
      note(node, opset);
    forEachSubgraph(node, [&](const proto::GraphProto &graph) {
      size += visit(graph.node(), opset, depth + 1);
    });
    size = std::min(size + 1, limits::nodes + 1);
  }
  return size;
}

std::string Survey::listUnsupported() const {
  std::string text;
  for (const auto &[key, uses] : unsupported) {
    text += "\n  " + key + (uses.count == 1 ? ": node " : ": nodes ") +
            llvm::join(map_range(uses.first, quote), ", ");
    if (uses.count > uses.first.size())
      text += " and " + utostr(uses.count - uses.first.size()) + " more";
  }
  return text;
}

LogicalResult checkOperators(const proto::ModelProto &model,
                             const Functions &functions, StringRef path) {
  Survey survey(model, functions);
  int64_t size =
      survey.visit(model.graph().node(), getOpset(model.opset_import()), 0);
  if (!survey.problem.empty())
    return reportError(path + ": " + survey.problem);
  if (size > limits::nodes)
    return reportError(path + ": the model has more than " +
                       Twine(limits::nodes) +
                       " nodes, once its functions are inlined");
  if (std::string list = survey.listUnsupported(); !list.empty())
    return reportError(path + ": these operators are not supported:" + list);
  return success();
}

} // namespace graft::onnx
