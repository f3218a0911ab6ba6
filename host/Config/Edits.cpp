#include "Config/Edits.h"

using namespace llvm;
using namespace graft;

bool PipelineEdits::Edit::drops(const Edit &inner) const {
  return kind == Kind::Replace && anchor.size() < inner.anchor.size() &&
         begin < inner.end && inner.begin < end;
}

FailureOr<std::vector<Stage> *> PipelineEdits::add(Kind kind,
                                                   const Setting &anchor) {
  SmallVector<size_t> found = names.find(anchor.text);
  if (found.empty())
    return anchor.place.reportError("no inherited stage is named '" +
                                    anchor.text + "'" +
                                    names.suggest(anchor.text));
  Edit edit{kind, anchor.text, found.front(), found.front(), {}};
  for (size_t index : found)
    if (index == edit.end)
      ++edit.end;

  for (Edit &other : edits) {
    if (other.kind == kind && other.anchor == edit.anchor)
      return &other.stages;
    const Edit &outer = other.drops(edit) ? other : edit;
    const Edit &inner = other.drops(edit) ? edit : other;
    if (outer.drops(inner))
      return anchor.place.reportError("cannot both replace '" + outer.anchor +
                                      "' and edit its part '" + inner.anchor +
                                      "'");
  }
  return &edits.emplace_back(std::move(edit)).stages;
}

/// A nameless replacement takes the anchor's name. What goes at a part joins
/// the stage around that part, so that a later edit still takes it whole.
void PipelineEdits::nameStages(Edit &edit) const {
  StringRef name = inherited[edit.begin].name, part = edit.anchor;
  bool isAtPart = part.consume_front((name + "/").str());
  StringRef around = part.contains('/') ? part.rsplit('/').first : "";
  for (Stage &stage : edit.stages) {
    bool takesName = edit.kind == Kind::Replace && stage.name.empty();
    if (isAtPart)
      nestStage(stage, name, takesName && stage.part.empty() ? part : around);
    else if (takesName)
      stage.name = edit.anchor;
  }
}

std::vector<Stage> PipelineEdits::apply() && {
  if (edits.empty())
    return {};
  // Where edits meet, those of a part lie inside those of its stage.
  std::ranges::sort(edits, {}, [](const Edit &edit) {
    auto depth = static_cast<int64_t>(edit.anchor.size());
    return std::tuple(edit.getPosition(), edit.kind,
                      edit.kind == Kind::After ? -depth : depth);
  });
  std::vector<Stage> stages;
  size_t next = 0;
  for (Edit &edit : edits) {
    for (; next < edit.getPosition(); ++next)
      stages.push_back(inherited[next]);
    nameStages(edit);
    append_range(stages, edit.stages);
    if (edit.kind == Kind::Replace)
      next = edit.end;
  }
  append_range(stages, drop_begin(inherited, next));
  return stages;
}
