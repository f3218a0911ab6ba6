// What `before`, `after` and `replace` do to an inherited pipeline.

#ifndef GRAFT_HOST_CONFIG_EDITS_H
#define GRAFT_HOST_CONFIG_EDITS_H

#include "Config/StageNames.h"

namespace graft {

class PipelineEdits {
public:
  /// In the order in which their stages run, where they meet.
  enum class Kind { After, Before, Replace };

  explicit PipelineEdits(std::vector<Stage> stages)
      : inherited(std::move(stages)), names(inherited) {}

  /// The list for the stages that go at `anchor`, valid until the next call.
  /// An anchor stands for the first neighbours that it names, as one stage.
  llvm::FailureOr<std::vector<Stage> *> add(Kind kind, const Setting &anchor);

  /// The inherited stages with the edits made; none if there is no edit.
  std::vector<Stage> apply() &&;

private:
  struct Edit {
    Kind kind;
    std::string anchor;
    /// The inherited stages that the anchor stands for.
    size_t begin, end;
    std::vector<Stage> stages;

    /// The inherited stage that `stages` come before.
    size_t getPosition() const { return kind == Kind::After ? end : begin; }
    /// Whether it drops the stage, of which `inner` edits a part.
    bool drops(const Edit &inner) const;
  };
  void nameStages(Edit &edit) const;

  std::vector<Stage> inherited;
  StageNames names;
  std::vector<Edit> edits;
};

} // namespace graft

#endif // GRAFT_HOST_CONFIG_EDITS_H
