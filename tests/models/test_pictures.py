"""Pictures as samples, and models that take pixels. Pillow says what a picture holds."""

import io
from pathlib import Path

import numpy as np
import pytest
from flag_support import needs_the_npm_command, run, saved, wrong_call
from harness import convert, floats, integers, model, reference, run_module, run_session
from harness.checks import compare
from PIL import Image, ImageOps

MEAN, STD = np.float32([0.5, 0.4, 0.3]), np.float32([0.2, 0.25, 0.3])
PREPARATION = "--mean 0.5,0.4,0.3 --std 0.2,0.25,0.3"


def classifier(channels_last=False):
    first = "(float[1, 16, 20, 3] x) => (y) { t = Transpose<perm = [0, 3, 1, 2]>(x)"
    start = first if channels_last else "(float[1, 3, 16, 20] x) => (y) { t = Identity(x)"
    return model(f"{start}  c = Conv<pads = [1, 1, 1, 1]>(t, w)  y = Relu(c) }}", w=floats(16, 3, 3, 3))


def prepared(pixels):
    return ((pixels.astype(np.float32) / 255 - MEAN) / STD).transpose(2, 0, 1)[None]


def photo(seed=0, size=(50, 37)):
    return Image.fromarray(integers(3, 4, 3, low=0, high=256, dtype=np.uint8, seed=seed)).resize(size, Image.BICUBIC)


def encoded(picture, kind, **settings):
    file = io.BytesIO()
    picture.save(file, kind, **settings)
    return file.getvalue()


def turned(orientation):
    exif = Image.Exif()
    exif[0x112] = orientation
    return encoded(photo(), "JPEG", quality=95, subsampling=0, exif=exif)


def bias_after_learning(sample):
    """Rows so long round to the nearest, and the bias makes up for that on the sample: it tells what was seen."""
    source = model("(float[1, 3, 24, 20] x) => (y) { y = Conv(x, w) }", w=floats(256, 3, 24, 20))
    flags = f"--weightQuantBits 8 --samples {sample} {PREPARATION}"
    return np.array(convert(source, flags).parameters("Convolution")[0].bias)


FILES = {
    "rgb.png": encoded(photo(), "PNG"),
    "small.png": encoded(photo(size=(7, 5)), "PNG"),
    "alpha.png": encoded(photo().convert("RGBA"), "PNG"),
    "grey.png": encoded(photo().convert("L"), "PNG"),
    "palette.png": encoded(photo().quantize(16), "PNG"),
    "bits.png": encoded(photo().convert("1"), "PNG"),
    "PHOTO.JPG": encoded(photo(), "JPEG", quality=95, subsampling=0),
    "progressive.jpeg": encoded(photo(), "JPEG", quality=95, subsampling=0, progressive=True),
    "grey.jpg": encoded(photo().convert("L"), "JPEG", quality=95),
    "misnamed.jpg": encoded(photo(), "PNG"),
    **{f"turned{orientation}.jpg": turned(orientation) for orientation in (3, 6, 7)},
}


@needs_the_npm_command
@pytest.mark.parametrize("name", FILES)
def test_a_picture_teaches_what_its_array_does(name):
    Path(name).write_bytes(FILES[name])
    pixels = ImageOps.exif_transpose(Image.open(name)).convert("RGB").resize((20, 24), Image.BILINEAR)
    np.save("same.npy", prepared(np.asarray(pixels)))
    np.save("mirrored.npy", prepared(np.asarray(pixels)[:, ::-1]))
    seen, same, mirrored = map(bias_after_learning, (name, "same.npy", "mirrored.npy"))
    assert np.linalg.norm(seen - same) < 0.05 * np.linalg.norm(mirrored - same)


@needs_the_npm_command
@pytest.mark.parametrize("content", [b"", b"GIF89a", FILES["rgb.png"][:200], FILES["PHOTO.JPG"][:300]], ids=len)
def test_a_damaged_picture_is_named(content):
    Path("bad.png").write_bytes(content)
    done = run(f"{saved(classifier())} -o out.mnn --int8 --samples bad.png")
    assert done.returncode == 1
    assert "'bad.png' cannot be read" in done.stderr
    assert not Path("out.mnn").exists()


@pytest.mark.parametrize("channels_last", [False, True])
@pytest.mark.parametrize("order", ["rgb", "bgr"])
@pytest.mark.parametrize("preparation", [PREPARATION, "--mean 127.5,102,76.5 --std 51,63.75,76.5"])
def test_a_model_with_an_image_input_takes_pixels(preparation, order, channels_last):
    source, pixels = classifier(channels_last), np.asarray(photo(size=(20, 16)))
    x = prepared(pixels[..., ::-1] if order == "bgr" else pixels)
    expected = reference(source, {"x": x.transpose(0, 2, 3, 1) if channels_last else x})
    converted = convert(source, f"--imageInput --channelOrder {order} {preparation} --check")
    assert converted.inputs["x"].dtype == "DT_UINT8"
    for runner in (run_module, run_session):
        compare(runner.__name__, runner(converted, [{"x": pixels[None]}]), [expected], 1e-4)


@needs_the_npm_command
def test_pictures_calibrate_a_model_that_takes_pixels():
    Path("photos").mkdir()
    for seed in range(16):
        photo(seed).save(f"photos/{seed}.png")
    source, pixels = classifier(), np.asarray(photo(100, (20, 16)))
    converted = convert(source, f"--int8 --imageInput --samples photos {PREPARATION}")
    assert converted.net.extraTensorDescribe
    expected = reference(source, {"x": prepared(pixels)})
    compare("Module", run_module(converted, [{"x": pixels[None]}]), [expected], 0.03)


@pytest.mark.parametrize(
    ("flags", "message"), [("--mean 1,2", "mean has 2 numbers"), ("--std 0", "std takes numbers above 0")]
)
def test_a_wrong_preparation_is_a_wrong_call(flags, message):
    assert message in wrong_call(classifier(), f"--imageInput {flags}")
