"""Caffe's longer layers in NumPy, one loop at a time."""

import itertools

import numpy as np


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def windows(x, kernel, stride, pad, dilation=1):
    """[N, C, kernel * kernel, rows, columns]"""
    span = (kernel - 1) * dilation + 1
    padded = np.pad(x, [(0, 0), (0, 0), (pad, pad), (pad, pad)])
    taps = np.lib.stride_tricks.sliding_window_view(padded, (span, span), (2, 3))
    taps = taps[:, :, ::stride, ::stride, ::dilation, ::dilation]
    return np.moveaxis(taps.reshape(*taps.shape[:4], -1), -1, 2)


def pool(x, kernel, stride, pad, average=False):
    """The result, and a max pool's mask."""
    sizes = np.array(x.shape[2:])
    kernel, stride, pad = (np.broadcast_to(setting, 2) for setting in (kernel, stride, pad))
    counts = np.ceil((sizes + 2 * pad - kernel) / stride).astype(int) + 1
    counts -= pad.any() & ((counts - 1) * stride >= sizes + pad)
    y, mask = np.zeros((2, *x.shape[:2], *counts), np.float32)
    for n, c, *at in np.ndindex(y.shape):
        start = at * stride - pad
        end = np.minimum(start + kernel, sizes + pad)
        pixels = list(itertools.product(*map(range, np.maximum(start, 0), np.minimum(end, sizes))))
        values = [x[n, c, *pixel] for pixel in pixels]
        y[n, c, *at] = sum(values) / np.prod(end - start) if average else max(values)
        mask[n, c, *at] = np.dot(pixels[np.argmax(values)], (sizes[1], 1))
    return [y, mask]


def pyramid(x, levels):
    sizes, parts = np.array(x.shape[2:]), []
    for bins in 2 ** np.arange(levels):
        kernel = -(-sizes // bins)
        parts.append(pool(x, kernel, kernel, (kernel * bins - sizes + 1) // 2)[0].reshape(len(x), -1))
    return np.concatenate(parts, 1)


def unpool(x, mask, size):
    y = np.zeros((*x.shape[:2], np.prod(size)), np.float32)
    np.put_along_axis(y, mask.reshape(*x.shape[:2], -1).astype(int), x.reshape(*x.shape[:2], -1), 2)
    return y.reshape(*x.shape[:2], *size)


def interp(x, *sizes):
    for axis, size in zip((2, 3), sizes, strict=True):
        old = np.arange(x.shape[axis])
        x = np.apply_along_axis(lambda line, o=old, s=size: np.interp(np.linspace(0, o[-1], s), o, line), axis, x)
    return x


def best(x, axis, count):
    """Indexes and values; the last of equals comes first."""
    order = np.flip(np.argsort(x, axis, kind="stable"), axis).take(range(count), axis)
    return [order.astype(np.float32), np.take_along_axis(x, order, axis)]


def lstm(x, markers, w, bias, r, h=0, c=0):
    h, c, outputs = h + np.zeros((x.shape[1], r.shape[1])), c, []
    for step, marker in zip(x, markers[..., None], strict=True):
        i, f, o, g = np.split(step.reshape(len(step), -1) @ w.T + bias + (marker * h) @ r.T, 4, 1)
        c = marker * sigmoid(f) * c + sigmoid(i) * np.tanh(g)
        h = sigmoid(o) * np.tanh(c)
        outputs.append(h)
    return [np.stack(outputs), h[None], c[None]]


def rnn(x, markers, w, bias, r, output_w, output_bias):
    h, outputs = np.zeros((x.shape[1], len(r))), []
    for step, marker in zip(x, markers[..., None], strict=True):
        h = np.tanh(step @ w.T + bias + (marker * h) @ r.T)
        outputs.append(np.tanh(h @ output_w.T + output_bias))
    return np.stack(outputs)


def best_detection_by_corner_size(locations, confidences, priors):
    index, label = divmod(confidences.argmax(), 3)
    prior = priors[0, 0].reshape(-1, 2, 2)[index]
    box = prior + locations.reshape(-1, 2, 2)[index] * (prior[1] - prior[0])
    return np.array([[[[0, label, confidences.max(), *box.ravel()]]]])


def proposals(scores, deltas, info, *, scales, stride, before, after, min_size=16, overlap=0.7):
    shapes = []
    for ratio, scale in itertools.product((0.5, 1, 2), scales):
        width = np.round(np.sqrt(256 / ratio))
        shapes.append(np.array([width, np.round(width * ratio)]) * scale)
    height, width, zoom = info.ravel()
    found = []
    for y, x, a in np.ndindex(*scores.shape[2:], len(shapes)):
        delta = deltas[0, 4 * a : 4 * a + 4, y, x]
        centre = np.array([x, y]) * stride + 8 + delta[:2] * shapes[a]
        half = np.exp(delta[2:]) * shapes[a] / 2
        box = np.clip([centre - half, centre + half], 0, [width - 1, height - 1])
        if (box[1] - box[0] + 1).min() >= min_size * zoom:
            found.append((scores[0, len(shapes) + a, y, x], box))

    def area(start, end):
        return np.maximum(end - start + 1, 0).prod()

    def hides(a, b):
        shared = area(np.maximum(a[0], b[0]), np.minimum(a[1], b[1]))
        return shared / (area(*a) + area(*b) - shared) > overlap

    kept = []
    for score, box in sorted(found, key=lambda entry: -entry[0])[:before]:
        if len(kept) < after and not any(hides(other, box) for _, other in kept):
            kept.append((score, box))
    return [np.array([[0, *box.ravel()] for _, box in kept]), np.array([[score] for score, _ in kept])]
