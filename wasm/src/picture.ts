// The host's side of native/vfs/picture.hpp. A browser's own decoders would give other pixels than Node's.
import { convertIndexedToRgb, decode as decodePng, hasPngSignature } from 'fast-png';
import { decode as decodeJpeg } from 'jpeg-js';

export interface Picture {
  height: number;
  width: number;
  pixels: Uint8Array;
}

const MOST_MEGAPIXELS = 64;

const viewOf = (bytes: Uint8Array) => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

function fromPng(file: Uint8Array): Picture {
  if (viewOf(file).getUint32(16) * viewOf(file).getUint32(20) > MOST_MEGAPIXELS * 1e6) {
    throw new Error(`it has more than ${MOST_MEGAPIXELS} megapixels`);
  }
  const png = decodePng(file, { checkCrc: true });
  const { width, height } = png;
  const data = png.palette && png.channels === 1 ? convertIndexedToRgb(png) : png.data;
  const [depth, channels] = data === png.data ? [png.depth, png.channels] : [8, data.length / (width * height)];
  const sampleAt = (y: number, index: number) => {
    if (depth >= 8) return data[y * width * channels + index] ?? 0;
    const byte = data[y * Math.ceil((width * depth) / 8) + ((index * depth) >> 3)] ?? 0;
    return (byte >> (8 - depth - ((index * depth) & 7))) % 2 ** depth;
  };
  const pixels = new Uint8Array(3 * width * height).map((_, at) => {
    const pixel = Math.floor(at / 3);
    const sample = sampleAt(Math.floor(pixel / width), (pixel % width) * channels + (channels < 3 ? 0 : at % 3));
    return Math.round((sample * 255) / (2 ** depth - 1));
  });
  return { width, height, pixels };
}

/** From 1 to 8, as Exif numbers the ways to turn and mirror a picture. */
function orientationIn(exif: Uint8Array | undefined): number {
  const ORIENTATION_TAG = 0x112;
  if (!exif || exif.length < 16) return 1;
  // The decoder leaves one byte of the segment's name in front.
  const tiff = viewOf(exif.subarray(1));
  const isLittle = tiff.getUint8(0) === 0x49;
  for (let at = tiff.getUint32(4, isLittle) + 2; at + 12 <= tiff.byteLength; at += 12) {
    if (tiff.getUint16(at, isLittle) === ORIENTATION_TAG) return tiff.getUint16(at + 8, isLittle);
  }
  return 1;
}

function upright(stored: Picture, orientation: number): Picture {
  if (orientation < 2 || orientation > 8) return stored;
  const isTurned = orientation > 4;
  const mirrorsColumns = [2, 3, 7, 8].includes(orientation);
  const mirrorsRows = [3, 4, 6, 7].includes(orientation);
  const [height, width] = isTurned ? [stored.width, stored.height] : [stored.height, stored.width];
  const pixels = stored.pixels.map((_, at) => {
    const [y, x] = [Math.floor(at / 3 / width), Math.floor(at / 3) % width];
    const [row, column] = isTurned ? [x, y] : [y, x];
    const from =
      (mirrorsRows ? stored.height - 1 - row : row) * stored.width +
      (mirrorsColumns ? stored.width - 1 - column : column);
    return stored.pixels[3 * from + (at % 3)] ?? 0;
  });
  return { height, width, pixels };
}

function fromJpeg(file: Uint8Array): Picture {
  const settings = { formatAsRGBA: false, maxResolutionInMP: MOST_MEGAPIXELS, maxMemoryUsageInMB: 1536 };
  const jpeg = decodeJpeg(file, { ...settings, useTArray: true, tolerantDecoding: false });
  const { exifBuffer } = jpeg as { exifBuffer?: Uint8Array };
  return upright({ height: jpeg.height, width: jpeg.width, pixels: jpeg.data }, orientationIn(exifBuffer));
}

/** The picture, or what is wrong with the file. */
export function decodePicture(file: Uint8Array): Picture | string {
  try {
    if (hasPngSignature(file)) return fromPng(file.slice());
    return file[0] === 0xff && file[1] === 0xd8 ? fromJpeg(file) : 'it is neither a PNG nor a JPEG file';
  } catch (error) {
    return (error as Error).message;
  }
}
