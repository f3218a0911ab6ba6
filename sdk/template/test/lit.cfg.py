import os
import shlex

import lit.formats

plugin = lit_config.params["plugin"]

config.name = "PLUGIN_NAME"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(os.path.dirname(plugin), "test")
config.substitutions.append(("%plugin", shlex.quote(plugin)))
