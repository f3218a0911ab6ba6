find_program(GRAFT_LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
configure_file(lit/lit.site.cfg.py.in lit/lit.site.cfg.py @ONLY)
