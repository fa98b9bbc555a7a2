"""Every feature's time and memory, through the command line and Python, beside its peer in the same run.

    pip install -e ".[test,neural]" arby pocomc-bilby nessai-bilby nessai-gw
    python -m venv kuibit-venv && kuibit-venv/bin/pip install kuibit
    python -m benchmarks.speed --kuibit kuibit-venv/bin/python [SECTION ...]

It prints Markdown. `samplers` takes 35 minutes or more, and all the others together 15.
"""

import argparse
import tempfile
from pathlib import Path

import bilby

from benchmarks.speed import auditing, building, evaluation, floors, inference, reading, samplers
from benchmarks.speed.inputs import Inputs

SECTIONS = {
    "reading": reading.measure,
    "auditing": auditing.measure,
    "building": building.measure,
    "evaluation": evaluation.measure,
    "inference": inference.measure,
    "floors": floors.measure,
    "samplers": samplers.measure,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "sections", nargs="*", metavar="SECTION", help=f"of {', '.join(SECTIONS)}; default: all"
    )
    parser.add_argument(
        "--kuibit", metavar="PYTHON", help="the interpreter of an environment that has kuibit"
    )
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"no section {unknown.pop()}")
    bilby.core.utils.logger.setLevel("ERROR")
    with tempfile.TemporaryDirectory() as folder:
        inputs = Inputs(Path(folder), options.kuibit)
        for name in options.sections or SECTIONS:
            print(f"\n### {name.capitalize()}", flush=True)
            SECTIONS[name](inputs)


if __name__ == "__main__":
    main()
