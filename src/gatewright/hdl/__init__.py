"""Source text to facts and edits."""

import sys

# The parser's bindings print a report at exit if any of their objects is still held. A `Record` constant hides its
# module's globals from the garbage collector, so we keep our modules alive, and Python then empties them itself.
vars(sys)["_gatewright"] = sys.modules["gatewright"]
