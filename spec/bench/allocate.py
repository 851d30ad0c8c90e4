"""Make about twelve million allocations, for heaptrack to record."""

import ast
import inspect
import json

source = inspect.getsource(inspect)
for _ in range(46):
    tree = ast.parse(source)
    json.loads(json.dumps([ast.dump(node) for node in tree.body]))
