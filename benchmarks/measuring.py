import subprocess
import tempfile
from pathlib import Path


def run_measured(command):
    """Its output, and its peak memory in MiB."""
    with tempfile.NamedTemporaryFile() as report:
        # Not wait4, whose peak includes this process's own from before the exec.
        timed = ["/usr/bin/time", "--format=%M", f"--output={report.name}", *command]
        output = subprocess.run(timed, check=True, stdout=subprocess.PIPE).stdout
        return output, int(Path(report.name).read_text()) / 1024


def table(*rows):
    print("| Measure | Result |\n|---|---|")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
