"""Runs a user's function on the loop. A script, so that it needs no installed `alertd`."""

import importlib.util
import sys
from pathlib import Path


def main(target: str, interval: str) -> None:
    """Loads the function that `target` names as FILE:NAME, and calls it at the interval."""
    library = str(Path(__file__).parents[2])
    sys.path.insert(0, library)
    from alertd import api

    # For the user's own imports, the system's libraries come before those that alertd carries.
    file, _, name = target.rpartition(":")
    sys.path[:] = [str(Path(file).resolve().parent), *sys.path[1:], library]
    spec = importlib.util.spec_from_file_location(Path(file).stem, file)
    assert spec
    assert spec.loader
    module = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(spec.name, module)
    spec.loader.exec_module(module)
    if not callable(function := getattr(module, name, None)):
        sys.exit(f"{file} has no function {name}")
    api.run(function, interval=float(interval))


if __name__ == "__main__":
    main(*sys.argv[1:])
