include "graft/Backend.td"

def Source : Graft_Output<"c"> {
  let isText = 1;
  let hasHeader = 1;
}

def : Graft_Target<"c", "cbackend::createBackend"> {
  let summary = "C99 source, for any machine that has a compiler";
  let outputs = [Source];
}

def : Graft_Device<"cc", "c", "cbackend::createDevice"> {
  let summary = "This machine, through its C compiler";
}
