include "graft/Pass.td"

def GraftInterpreter : Graft_Pass<"graft-interpreter"> {
  let summary = "Runs a Transform schedule, with Graft's twins in place of upstream ops";
  let description = [{
    It takes the options of `transform-interpreter`, and some of its own. The schedule comes
    from the payload, or from a file. In a config, each `schedule` stage is this pass.
  }];
  let options = [
    Option<"rootTag", "debug-payload-root-tag", "std::string", "",
           "Take the op with this transform.target_tag as the root">,
    ListOption<"trailingArguments", "debug-bind-trailing-args", "std::string",
               "Bind further arguments: NAME to ops, ^NAME to their results, #1;2 to integers">,
    Option<"disableExpensiveChecks", "disable-expensive-checks", "bool", "false",
           "Do not check for uses of invalidated handles">,
    Option<"entryPoint", "entry-point", "std::string", "\"__transform_main\"",
           "The named sequence to run">,
    Option<"adopt", "adopt", "bool", "true", "Run twins in place of upstream ops">,
    Option<"strict", "strict", "bool", "false",
           "Refuse a step that changes the payload and has no twin">,
    Option<"schedulePath", "schedule", "std::string", "",
           "Take the schedule from this file, not from the payload">,
    Option<"hexPath", "schedule-hex", "std::string", "",
           "Like 'schedule', in hex digits, for a path that MLIR's options cannot quote">,
    Option<"knobs", "knobs", "std::string", "",
           "Values for transform.tune.knob ops: {name = value, ...}">
  ];
  let dependentDialects = ["::mlir::transform::TransformDialect"];
}

def GraftCheckSchedule : Graft_Pass<"graft-check-schedule"> {
  let summary = "Finds the mistakes of a Transform schedule that show without a payload";
  let description = [{
    The use of a handle that an earlier step consumed is an error. It is a warning if that step
    may not run, or if it consumed another handle to the same ops or to ops around them. So is a
    name in a matcher that no op of a loaded dialect has. `graft-lsp-server` runs this pass.
  }];
}
