#include "Pipeline/PassText.h"

#include "Plugins/Provided.h"
#include "graft/Files.h"
#include "graft/Inputs.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace graft;

constexpr size_t maxDepth = 32;

namespace {
struct PipelineOption {
  StringRef pass, key, anchor;
};
} // namespace

/// The options of MLIR's passes whose value is a pipeline.
constexpr PipelineOption pipelineOptions[] = {
    {"composite-fixed-point-pass", "pipeline", "any"},
    {"inline", "default-pipeline", "any"},
    {"inline", "op-pipelines", "any"},
};

/// The op that the pipeline in an option runs on, if the pass runs on `anchor`.
/// Empty if the option is no pipeline.
static StringRef getInnerAnchor(StringRef pass, StringRef key,
                                StringRef anchor) {
  for (const PipelineOption &known : pipelineOptions)
    if (known.pass == pass && known.key == key)
      return known.anchor;
  const Manifest::Pass *entry = Provided(&Manifest::passes).find(pass);
  return entry && is_contained(entry->pipelineOptions, key) ? anchor : "";
}

/// The length of the `{...}` that `text` starts with; npos if it has no end.
static size_t measureBraces(StringRef text) {
  size_t depth = 0;
  for (auto [index, c] : enumerate(text)) {
    depth += c == '{';
    if (c == '}' && --depth == 0)
      return index + 1;
  }
  return StringRef::npos;
}

/// Takes the text before the first of `ends` outside quotes and braces.
static StringRef takeValue(StringRef &text, StringRef ends) {
  size_t size = 0;
  while (size < text.size() && !ends.contains(text[size])) {
    char c = text[size];
    size_t length = 1;
    if (c == '{')
      length = measureBraces(text.substr(size));
    else if (c == '"' || c == '\'')
      length = std::min(text.find(c, size + 1), text.size()) + 1 - size;
    size += std::min(length, text.size() - size);
  }
  StringRef value = text.take_front(size).trim();
  text = text.substr(size + 1);
  bool isQuoted = value.size() > 1 && value.front() == value.back() &&
                  (value.front() == '"' || value.front() == '\'');
  if (isQuoted ||
      (value.starts_with("{") && measureBraces(value) == value.size()))
    return value.drop_front().drop_back().trim();
  return value;
}

SmallVector<PassOption> graft::splitOptions(StringRef options) {
  SmallVector<PassOption> result;
  while (!(options = options.ltrim()).empty()) {
    StringRef key = options.substr(0, options.find_first_of("= "));
    options = options.drop_front(key.size());
    result.push_back({key.rtrim(), options.consume_front("=")
                                       ? takeValue(options, " ")
                                       : key.substr(key.size())});
  }
  return result;
}

namespace {

struct Splitter {
  LogicalResult splitAll(StringRef text, StringRef anchor, size_t depth) {
    if (text.trim().empty())
      return success();
    if (failed(splitList(text, anchor, depth)))
      return failure();
    return text.empty() ? success() : onError(text, "this ')' closes nothing");
  }

  /// Consumes `text` up to its end, or up to a ')' that it did not open.
  LogicalResult splitList(StringRef &text, StringRef anchor, size_t depth) {
    do {
      if (failed(splitElement(text, anchor, depth)))
        return failure();
      text = text.ltrim();
    } while (text.consume_front(","));
    if (text.empty() || text.starts_with(")"))
      return success();
    return onError(text, "expected ',' between passes");
  }

  LogicalResult splitElement(StringRef &text, StringRef anchor, size_t depth) {
    text = text.ltrim();
    if (depth > maxDepth)
      return onError(text, "the passes nest deeper than the limit of " +
                               Twine(maxDepth) + " levels");
    StringRef name = text.substr(0, text.find_first_of(",(){ \t\r\n"));
    if (name.empty())
      return onError(text, "expected the name of a pass");
    text = text.drop_front(name.size()).ltrim();
    if (StringRef open = text; text.consume_front("(")) {
      words.push_back({name, "", anchor, /*isAnchor=*/true});
      if (failed(splitList(text, name, depth + 1)))
        return failure();
      return text.consume_front(")") ? success()
                                     : onError(open, "this '(' has no ')'");
    }
    StringRef options;
    if (text.starts_with("{")) {
      size_t length = measureBraces(text);
      if (length == StringRef::npos)
        return onError(text, "this '{' has no '}'");
      options = text.slice(1, length - 1);
      text = text.drop_front(length);
    }
    for (const PassOption &option : splitOptions(options))
      if (StringRef inner = getInnerAnchor(name, option.key, anchor);
          !inner.empty() && failed(splitAll(option.value, inner, depth + 1)))
        return failure();
    words.push_back({name, options, anchor});
    return success();
  }

  WordErrorHandler onError;
  std::vector<PassWord> words;
};

} // namespace

FailureOr<std::vector<PassWord>>
graft::splitPipeline(StringRef text, StringRef anchor,
                     WordErrorHandler onError) {
  Splitter splitter{onError, {}};
  if (failed(splitter.splitAll(text, anchor, 0)))
    return failure();
  return std::move(splitter.words);
}

StringRef graft::dropModuleAnchor(StringRef pipeline) {
  StringRef inner = pipeline.trim();
  if (!inner.consume_front("builtin.module(") || !inner.consume_back(")"))
    return pipeline;
  int depth = 0;
  for (char c : inner) {
    depth += (c == '(') - (c == ')');
    if (depth < 0)
      return pipeline;
  }
  return inner;
}

/// The options of all the passes. One that prints oddly ends the search, with
/// those before it kept.
static std::vector<std::pair<StringRef, PassOption>>
getAllOptions(StringRef pipeline) {
  auto ignore = [](StringRef, const Twine &) { return failure(); };
  Splitter splitter{ignore, {}};
  std::ignore = splitter.splitAll(pipeline, "any", 0);
  std::vector<std::pair<StringRef, PassOption>> all;
  for (const PassWord &word : splitter.words)
    for (const PassOption &option : splitOptions(word.options))
      all.emplace_back(word.name, option);
  return all;
}

/// A library is a file, or a folder whose .mlir files are all read.
static SmallVector<StringRef> getLibraryPaths(StringRef pipeline) {
  SmallVector<StringRef> paths;
  for (auto [pass, option] : getAllOptions(pipeline))
    while (option.key == "transform-library-paths" && !option.value.empty())
      paths.push_back(takeValue(option.value, ","));
  return paths;
}

std::vector<std::string> graft::findLibraries(StringRef pipeline) {
  std::vector<std::string> libraries;
  for (StringRef path : getLibraryPaths(pipeline)) {
    if (auto files = listFiles(path, ".mlir"))
      append_range(libraries, *files);
    else
      libraries.emplace_back(path);
  }
  return libraries;
}

void graft::recordPipelineInputs(StringRef pipeline) {
  for (auto [pass, option] : getAllOptions(pipeline))
    if (pass == "graft-interpreter" && option.key == "schedule")
      recordInput(option.value);
  for_each(getLibraryPaths(pipeline), recordInput);
  for_each(findLibraries(pipeline), recordInput);
}
