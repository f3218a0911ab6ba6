// What the handles of graft/Backend/CInterface.h refer to.

#ifndef GRAFT_LIB_BACKEND_CINTERFACEIMPL_H
#define GRAFT_LIB_BACKEND_CINTERFACEIMPL_H

#include "graft/Backend/CInterface.h"

namespace graft {

struct LLVM_LIBRARY_VISIBILITY CParameterImpl {
  mlir::Type type;
  bool isResult, isReadOnly, isUnwritten;
  /// Its shapeAttrName, if any.
  mlir::Attribute shape;
};

struct LLVM_LIBRARY_VISIBILITY CFunctionImpl {
  std::string name;
  std::vector<CParameterImpl> parameters;
};

} // namespace graft

#endif // GRAFT_LIB_BACKEND_CINTERFACEIMPL_H
