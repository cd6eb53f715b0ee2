"""Converts a language model, and runs the folder on MNN's engine."""

import json
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from harness.converter import REFUSED, tomnn
from harness.runtime import isolated
from language_files import CALLS, FIXTURES, KEPT
from MNN import llm


@cache
def answers():
    return dict(np.load(FIXTURES / "answers.npz"))


@dataclass
class Folder:
    path: Path
    report: dict
    check: dict | None

    def remarks(self, code):
        return " ".join(remark["message"] for remark in self.report["diagnostics"] if remark["code"] == code)

    def run(self, use, *, embeds=False, memory="normal"):
        """Gives what `use` makes of the loaded engine."""
        settings = json.loads((self.path / "config.json").read_text())
        settings |= {"precision": "high", "memory": memory, "thread_num": 1, "all_logits": True}
        (self.path / "test.json").write_text(json.dumps(settings))

        def work():
            engine = llm.create(str(self.path / "test.json"), embeds)
            engine.load()
            return use(engine)

        return isolated(work)

    def logits(self, calls=CALLS, memory="normal"):
        def forward(engine):
            engine.generate_init()
            return np.concatenate([np.array(engine.forward(call).read()).reshape(len(call), -1) for call in calls])

        return self.run(forward, memory=memory)

    def error(self, answer, memory="normal"):
        """The largest, as a share of the largest logit."""
        expected = answers()[answer]
        return np.abs(self.logits(memory=memory)[KEPT] - expected).max() / np.abs(expected).max()


def _run(source, flags):
    target = Path(tempfile.mkdtemp(dir=".")).resolve() / "out"
    done = tomnn(source, "-o", target, "--json", "--verifyEachPass", *flags)
    return done, target, json.loads(done.stdout)


def convert(source, *flags):
    done, target, outcome = _run(source, flags)
    assert done.returncode == 0, done.stdout
    return Folder(target, outcome["report"], outcome.get("check"))


def refusal(source, code, *flags, status=REFUSED):
    """Gives the messages."""
    done, target, outcome = _run(source, flags)
    assert done.returncode == status, done.stdout
    assert outcome["diagnostics"][0]["code"] == code, done.stdout
    assert not list(target.parent.iterdir()), "a refusal left something behind"
    return " ".join(diagnostic["message"] for diagnostic in outcome["diagnostics"])
