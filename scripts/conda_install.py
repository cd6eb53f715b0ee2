"""Installs conda-forge packages into a folder, without conda: conda_install.py PREFIX PLATFORM SPEC...

The platform is "here", or another Linux such as linux-aarch64, whose programs then need an emulator.
"""

import asyncio
import os
import sys

import rattler


async def install(prefix: str, platform_name: str, specs: list[str]) -> None:
    platform = rattler.Platform.current() if platform_name == "here" else rattler.Platform(platform_name)
    platforms = [platform, rattler.Platform("noarch")]
    system = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], specs, platforms=platforms, virtual_packages=system)
    megabytes = sum(record.size or 0 for record in records) >> 20
    print(f"  {len(records)} packages, {megabytes} MB", flush=True)
    await rattler.install(records, prefix, platform=platform, show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    asyncio.run(install(sys.argv[1], sys.argv[2], sys.argv[3:]))
    # Rattler's threads can abort the interpreter while it shuts down, which would fail a finished install.
    os._exit(0)
