"""The warden's process. It runs as a script, with no site packages, so that it starts in
milliseconds.

Arguments: the native module's path, a descriptor that holds the plan, and the program's command
line.
"""

import os
import sys
from importlib.machinery import ExtensionFileLoader, ModuleSpec

if __name__ == "__main__":
    _, library, descriptor, *argv = sys.argv
    loader = ExtensionFileLoader("_native", library)
    native = loader.create_module(ModuleSpec("_native", loader, origin=library))
    loader.exec_module(native)
    with open(int(descriptor), "rb") as file:
        plan = file.read()
    native.run_warden(plan, argv)
    os._exit(0)
