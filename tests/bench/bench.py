"""Measures tomnn beside MNNConvert, a plain copy, its scalar build and Chromium, and prints Markdown tables."""

import argparse
import os
import platform
import re
import sys
import tempfile
from pathlib import Path

from cases import Case, find_cases, write_small_models
from measure import Bench, Failed, Skipped
from sections import FIXED_SECTIONS, SECTIONS, Section

ALL_SECTIONS = [*SECTIONS, *FIXED_SECTIONS]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="npm run bench --", description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="of .onnx files; without any, small models are made")
    parser.add_argument("--only", default="", metavar="REGEX", help="measure the models whose names match")
    parser.add_argument("--sections", default=",".join(ALL_SECTIONS), help="some of %(default)s")
    parser.add_argument("--runs", type=int, default=3, help="a time is the best of this many (default 3)")
    parser.add_argument("--limit", type=int, default=120, help="seconds after which a converter is ended (default 120)")
    arguments = parser.parse_args()
    arguments.sections = arguments.sections.split(",")
    if not set(arguments.sections) <= set(ALL_SECTIONS):
        parser.error(f"the sections are {', '.join(ALL_SECTIONS)}")
    if missing := [str(folder) for folder in arguments.folders if not folder.is_dir()]:
        parser.error(f"no such folder: {', '.join(missing)}")
    if min(arguments.runs, arguments.limit) < 1:
        parser.error("--runs and --limit must be at least 1")
    return arguments


def print_row(cells: list[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_section(section: Section, bench: Bench, all_cases: list[Case]) -> bool:
    """Returns whether tomnn did all that was asked of it."""
    print(f"\n## {section.title}\n", flush=True)
    cases = [case for case in all_cases if section.applies_to(case)]
    if not cases:
        print("Skipped: none of the models is of this kind.")
        return True
    section.prepare()
    print_row(["Model", *section.headings])
    print("|---" * (1 + len(section.headings)) + "|")
    gaps: dict[str, Skipped] = {}
    for case in cases:
        try:
            for row in section.rows(bench, case):
                print_row([case.name, *row])
        except Skipped as reason:
            gaps[case.name] = reason
    for name, gap in gaps.items():
        print(f"\nSkipped {name}: {gap}")
    return not any(isinstance(gap, Failed) for gap in gaps.values())


def main() -> int:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory(prefix="tomnn-bench-") as scratch:
        bench = Bench(Path(scratch), arguments.runs, arguments.limit)
        if not arguments.folders:
            arguments.folders = [bench.folder / "models"]
            write_small_models(arguments.folders[0])
        found = [case for folder in arguments.folders for case in find_cases(folder)]
        cases = [case for case in found if re.search(arguments.only, case.name)]
        print(f"\n{platform.system()} on {platform.machine()}, {os.cpu_count()} cores; best of {bench.runs} runs.")
        results = [print_section(SECTIONS[name], bench, cases) for name in arguments.sections if name in SECTIONS]
    for name, (title, measure) in FIXED_SECTIONS.items():
        if name in arguments.sections:
            print(f"\n## {title}\n\n{measure()}", flush=True)
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
