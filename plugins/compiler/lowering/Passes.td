include "graft/Pass.td"

def GraftSetHardware : Graft_Pass<"graft-set-hardware"> {
  let summary = "Records facts about the hardware in the attribute graft.hardware";
  let description = [{
    A config with a target starts with this pass, and the target gives the facts.
    They replace any that the op had.
  }];
  let options = [Option<"facts", "facts", "std::string", "", "A dictionary: {name = value, ...}">];
}
