"""A damaged model of any format is refused and the earlier output kept, or it gives a file that the runtime loads.

MUTATIONS=0:2000 tries those seeds. The models are the real ones in ../shared/corpus, and without it the fixtures.
"""

import os
import random
import tempfile
from functools import cache
from pathlib import Path

import pytest
import specimens
from damage import damaged
from harness.bounded import convert_within_bounds
from harness.converter import REFUSED, tomnn
from harness.runtime import load

FORMS = [*specimens.SUFFIXES, "mnn", "json"]
SEEDS = range(*map(int, os.environ.get("MUTATIONS", "0:70").split(":")))
EARLIER = b"the earlier output"
# The JSON form of a larger model is nearly all weights.
LARGEST_FOR_JSON = 400_000


@cache
def sources(form):
    return specimens.corpus(form) or specimens.fixtures(form)


@cache
def is_refused_whole(form, name):
    """Some fixtures are there to be refused. No real model is, but for one in a layout that tomnn does not read."""
    done = tomnn(specimens.write(sources(form)[name], Path.cwd()), "--MNNModel", "whole.mnn")
    may_be_refused = not specimens.corpus(form) or name == "forward_dlrm_legacy"
    assert done.returncode == 0 or (may_be_refused and done.returncode == REFUSED), f"{name}: {done.stderr}"
    return done.returncode == REFUSED


@cache
def converted(form, name, flags):
    return specimens.as_mnn(sources(form)[name], flags)


def choose(form, chance):
    if form in specimens.SUFFIXES:
        name = chance.choice(sorted(sources(form)))
        # A model that is refused anyway would show nothing of what the damage does.
        return choose(form, chance) if is_refused_whole(form, name) else sources(form)[name]
    origin = chance.choice(list(specimens.SUFFIXES))
    flags = chance.choice(["", "", "--fp16", "--weightQuantBits 8"])
    name = chance.choice(sorted(sources(origin)))
    if is_refused_whole(origin, name):
        return choose(form, chance)
    mnn = converted(origin, name, flags)
    if form == "mnn":
        return mnn
    return specimens.as_json(mnn) if len(mnn["model.mnn"]) <= LARGEST_FOR_JSON else choose(form, chance)


@pytest.mark.parametrize("seed", SEEDS, ids=lambda seed: f"{seed}-{FORMS[seed % len(FORMS)]}")
def test_damaged_model(seed, record_property):
    chance = random.Random(seed)
    files = damaged(choose(FORMS[seed % len(FORMS)], chance), chance)
    folder = Path(tempfile.mkdtemp(dir=".")).resolve()
    target = folder / "output.mnn"
    target.write_bytes(EARLIER)

    ending = convert_within_bounds(specimens.write(files, folder), target)
    for name in ("status", "seconds", "peak_bytes"):
        record_property(name, getattr(ending, name))
    assert ending.status in (0, 1), ending.output
    if ending.status == 0:
        load(target, with_session="[needs-module-api]" not in ending.output)
    else:
        assert "error: " in ending.output
        assert target.read_bytes() == EARLIER
        assert {path.name for path in folder.iterdir()} == {*files, target.name}
