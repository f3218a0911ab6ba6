// What a plugin can provide beside ops and passes. graft_add_plugin(PROVIDES)
// puts these in the manifest, where the host finds them without loading it.
//
// `factory` is the qualified name of a function. X.h.inc declares those of X.td.

#ifndef GRAFT_BACKEND_TD
#define GRAFT_BACKEND_TD

// A value of --emit.
class Graft_Output<string outputName> {
  string name = outputName;
  // Only text is written to a terminal.
  bit isText = 0;
  // What goes beside the output, as .h and .json.
  bit hasHeader = 0;
  bit hasLaunchDescription = 0;
}

// A config's `target: {kind: ...}`; see graft/Backend/Backend.h.
//   FailureOr<std::unique_ptr<Backend>> factory(const TargetOptions &);
class Graft_Target<string kind, string factoryName> {
  string name = kind;
  string factory = factoryName;
  string summary = "";
  list<Graft_Output> outputs = [];
}

// A value of --device; see graft/Backend/Device.h.
//   std::unique_ptr<Device> factory();
class Graft_Device<string deviceName, string targetKind, string factoryName> {
  string name = deviceName;
  string factory = factoryName;
  string summary = "";
  // The target whose code it runs, which may be another plugin's. A target's
  // first device is its default.
  string target = targetKind;
  // Whether it heeds Call::isReversed, so that a check runs in both orders.
  bit hasTwoOrders = 0;
  // With this config, the device runs what --check compares with: for payloads
  // that hold an op of `referenceDialect`, or without one, for all others.
  string referenceConfig = "";
  string referenceDialect = "";
}

// Reads the inputs whose names end in `.extension`; see graft/Importer.h.
//   std::unique_ptr<Importer> factory();
class Graft_Importer<string extension, string factoryName> {
  string name = extension;
  string factory = factoryName;
  string summary = "";
}

#endif // GRAFT_BACKEND_TD
