// The version of the SDK's binary interface.

#ifndef GRAFT_VERSION_H
#define GRAFT_VERSION_H

namespace graft {

/// Rises with each release that adds a symbol. A plugin loads wherever this is
/// at least what it was when the plugin was built.
inline constexpr int sdkAbi = 2;

/// The ELF section that holds a plugin's manifest, as JSON text.
inline constexpr char manifestSection[] = ".graft.manifest";

} // namespace graft

#endif // GRAFT_VERSION_H
