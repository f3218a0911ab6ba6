include "graft/Backend.td"

def Names : Graft_Output<"names"> {
  let isText = 1;
  let hasHeader = 1;
}

def : Graft_Target<"toy", "toy::createBackend"> {
  let summary = "The names of the ops that are left";
  let outputs = [Names];
}

def : Graft_Device<"doubler", "toy", "toy::createDoubler"> {
  let summary = "Gives twice the first argument, whatever the function is";
}

def : Graft_Device<"cpu-doubler", "cpu", "toy::createDoubler"> {
  let summary = "The same, for another plugin's target";
}

def : Graft_Importer<"scale", "toy::createImporter"> {
  let summary = "A number, by which the function `forward` multiplies four floats";
}
