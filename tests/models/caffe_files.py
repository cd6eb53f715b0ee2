"""Writes small Caffe models without Caffe."""

import zlib
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

CORPUS = Path(__file__).resolve().parents[3] / "shared/corpus"
# The corpus's SSDs, with their input's shape and largest value.
DETECTORS = {
    "hyperlpr_mininet_ssd": ((1, 3, 512, 512), 3),
    "wechat_qr_detect": ((1, 1, 384, 384), 1),
    "yufacedetectnet_v1": ((1, 3, 240, 320), 128),
}


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(number, payload):
    return varint(number << 3 | 2) + varint(len(payload)) + payload


def blob_shape(values):
    return message(7, message(1, b"".join(map(varint, values.shape))))


def blob(values):
    return blob_shape(values) + message(5, values.astype("<f4").tobytes())


def stored_layer(name, *blobs, kind=""):
    """A blob is an array, or its bytes."""
    encoded = [entry if isinstance(entry, bytes) else blob(entry) for entry in blobs]
    head = message(1, name.encode()) + message(2, kind.encode())
    return message(100, head + b"".join(message(7, entry) for entry in encoded))


def layer(kind, params="", bottoms="x", tops="y", name="layer"):
    links = [f'bottom: "{blob}"' for blob in bottoms.split()] + [f'top: "{blob}"' for blob in tops.split()]
    return f'layer {{ name: "{name}" type: "{kind}" {" ".join(links)} {params} }}\n'


def inputs(**shapes):
    dims = {name: " ".join(f"dim: {size}" for size in shape) for name, shape in shapes.items()}
    return "".join(f'input: "{name}" input_shape {{ {text} }}\n' for name, text in dims.items())


def write(definition, *stored):
    """Returns the path of the weights."""
    Path("net.prototxt").write_bytes(definition.encode())
    Path("net.caffemodel").write_bytes(message(1, b"net") + stored_layer("nothing") + b"".join(stored))
    return Path("net.caffemodel").resolve()


def seeded(shape, seed=""):
    return np.random.RandomState(zlib.crc32(f"{seed}{shape}".encode())).uniform(-1, 1, shape).astype(np.float32)


def picture(shape, brightest):
    """Faint noise, with a patch of squares as in a QR code and one of bars as on a number plate."""
    image = seeded(shape) / 10 + 0.5
    image[..., 40:190, 30:180] += np.sign(seeded((25, 25))).repeat(6, 0).repeat(6, 1) * 0.4
    image[..., 200:230, 190:310] += np.sign(seeded((3, 30))).repeat(10, 0).repeat(4, 1) * 0.4
    return image * np.float32(brightest)


def _arrays(entries, seed):
    return [seeded(e, f"{seed}{i}") if isinstance(e, tuple) else np.float32(e) for i, e in enumerate(entries)]


@dataclass
class Case:
    """One layer. A bottom or a blob is an array, or the shape of a seeded one."""

    kind: str
    params: str = ""
    bottoms: list = field(default_factory=lambda: [(2, 4, 7, 6)])
    blobs: list = field(default_factory=list)
    tops: int = 1
    # Gives the tops from the bottoms and the blobs, where OpenCV lacks the layer or departs from Caffe.
    definition: object = None

    @property
    def feeds(self):
        return {f"x{i}": values for i, values in enumerate(_arrays(self.bottoms, "bottom"))}

    @property
    def top_names(self):
        return [f"y{i}" for i in range(self.tops)]

    def write(self):
        text = inputs(**{name: values.shape for name, values in self.feeds.items()})
        text += layer(self.kind, self.params, " ".join(self.feeds), " ".join(self.top_names))
        return write(text, stored_layer("layer", *_arrays(self.blobs, "blob"), kind=self.kind))

    def defined_tops(self):
        tops = self.definition(*self.feeds.values(), *_arrays(self.blobs, "blob"))
        return tops if isinstance(tops, list) else [tops]


def data_layer_net(kind, params, before=None):
    """Doubles what a data layer gives. A `kind` in capitals is of the old format. `before` is for a layer in front."""
    head = f"layers {{ type: {kind}" if kind.isupper() else f'layer {{ type: "{kind}"'
    layers = [
        f'{head} name: "source" top: "x" {settings} }}\n' for settings in (before, params) if settings is not None
    ]
    return write("".join(layers) + layer("Power", "power_param { scale: 2 }"))
