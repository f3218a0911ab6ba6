graft_bundle_plugin(GraftFrontEnds graft-frontends PASSES Passes.td
                    REGISTER graft::registerFrontEnds
                    REGISTER_PASSES graft::registerFrontEndPasses)

# graft_add_plugin() takes a .td file for one of Transform ops, so a dialect has another suffix.
set(dialect ${CMAKE_CURRENT_SOURCE_DIR}/TMTensor/Ops.td.inc)
list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
foreach(part dialect-decls dialect-defs op-decls op-defs)
  set(out ${CMAKE_CURRENT_BINARY_DIR}/GraftFrontEnds.generated/${part}.h.inc)
  add_custom_command(OUTPUT ${out} COMMAND mlir-tblgen -gen-${part} ${includes} ${dialect} -o ${out}
                     DEPENDS ${dialect} VERBATIM)
  target_sources(GraftFrontEnds PRIVATE ${out})
endforeach()
