"""Runs a .mnn file on MNN's ARM wheel under QEMU, which computes as a phone's CPU does."""

import functools
import json
import os

import numpy as np

from .runtime import Runtime


@functools.cache
def _runtime(processor):
    command = json.loads(os.environ["TOMNN_ARM_PYTHON"])
    if processor:
        command[command.index("-cpu") + 1] = processor
    return Runtime(command)


def runs_on_arm(converted, feed_sets, *, session=False, processor=None, **options):
    """As `run_module` or `run_session`, whose options it takes. The usual processor has i8mm."""
    run = _runtime(processor).run_session if session else _runtime(processor).run_module
    return run(converted, feed_sets, **options)


def run_on_arm(converted, feeds, **options):
    return runs_on_arm(converted, [feeds], **options)[0]


def error_on_arm(converted, feeds, expected, **options):
    """The worst output's largest difference, as a share of its largest value. Any wrong integer is infinitely far."""
    actual = run_on_arm(converted, feeds, **options)

    def error_of(got, want):
        if got.shape != want.shape or not np.isfinite(got).all():
            return np.inf
        if want.dtype.kind != "f":
            return 0 if np.array_equal(got, want) else np.inf
        return np.abs(got - want).max(initial=0) / np.abs(want).max(initial=1e-30)

    return max(error_of(actual[name], np.asarray(want)) for name, want in expected.items())
