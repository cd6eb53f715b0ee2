// Reads a zip file without holding it in memory: a stored entry is a slice of it, and the browser inflates the others.

export interface ZipEntry {
  path: string;
  isEncrypted: boolean;
  method: number;
  crc: number;
  size: number;
  packedSize: number;
  headerOffset: number;
}

const END = 0x06054b50;
const END_BYTES = 22;
const END_64_LOCATOR = 0x07064b50;
const ENTRY = 0x02014b50;
const LOCAL_HEADER = 0x04034b50;
const IN_ZIP_64 = 0xffffffff;
const STORED = 0;
const DEFLATED = 8;
const GZIP_HEADER = new Uint8Array([0x1f, 0x8b, DEFLATED, 0, 0, 0, 0, 0, 0, 0]);

async function read(zip: Blob, offset: number, size: number) {
  const view = new DataView(await zip.slice(offset, offset + size).arrayBuffer());
  return {
    size: view.byteLength,
    u16: (at: number) => view.getUint16(at, true),
    u32: (at: number) => view.getUint32(at, true),
    u64: (at: number) => Number(view.getBigUint64(at, true)),
    text: (at: number, length: number) => new TextDecoder().decode(new Uint8Array(view.buffer, at, length)),
  };
}

function expect(isIntact: boolean): void {
  if (!isIntact) throw new Error('The zip file is damaged');
}

async function readDirectory(zip: Blob) {
  // A comment of up to 64 KiB may follow the end record.
  const tail = await read(zip, Math.max(0, zip.size - 0x10100), 0x10100);
  let end = tail.size - END_BYTES;
  while (tail.u32(end) !== END) end--;
  if (end < 20 || tail.u32(end - 20) !== END_64_LOCATOR) return read(zip, tail.u32(end + 16), tail.u32(end + 12));
  const end64 = await read(zip, tail.u64(end - 12), 56);
  return read(zip, end64.u64(48), end64.u64(40));
}

/** Throws if the file is no whole zip file. */
export async function listZip(zip: Blob): Promise<ZipEntry[]> {
  const { size: directoryBytes, u16, u32, u64, text } = await readDirectory(zip);
  const entries: ZipEntry[] = [];
  for (let at = 0; at < directoryBytes; at += 46 + u16(at + 28) + u16(at + 30) + u16(at + 32)) {
    expect(u32(at) === ENTRY);
    let extra = at + 46 + u16(at + 28);
    // Values that do not fit their field follow one another in the extra field numbered 1.
    let wideCount = 0;
    const widened = (value: number) => {
      if (value !== IN_ZIP_64) return value;
      while (u16(extra) !== 1) extra += 4 + u16(extra + 2);
      return u64(extra + 4 + 8 * wideCount++);
    };
    entries.push({
      path: text(at + 46, u16(at + 28)).replaceAll('\\', '/'),
      isEncrypted: (u16(at + 8) & 1) !== 0,
      method: u16(at + 10),
      crc: u32(at + 16),
      size: widened(u32(at + 24)),
      packedSize: widened(u32(at + 20)),
      headerOffset: widened(u32(at + 42)),
    });
  }
  return entries.filter(({ path }) => !path.endsWith('/'));
}

export async function readZipEntry(zip: Blob, entry: ZipEntry): Promise<Blob> {
  const header = await read(zip, entry.headerOffset, 30);
  expect(header.u32(0) === LOCAL_HEADER && !entry.isEncrypted && [STORED, DEFLATED].includes(entry.method));
  const start = entry.headerOffset + 30 + header.u16(26) + header.u16(28);
  const packed = zip.slice(start, start + entry.packedSize);
  const content = entry.method === STORED ? packed : await inflate(packed, entry);
  expect(content.size === entry.size);
  return content;
}

function inflate(packed: Blob, { crc, size }: ZipEntry): Promise<Blob> {
  // Framed as gzip, so that the browser verifies the checksum too.
  const gzip = new Blob([GZIP_HEADER, packed, new Uint32Array([crc, size])]);
  let seen = 0;
  const withinSize = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, out) {
      seen += chunk.length;
      expect(seen <= size);
      out.enqueue(chunk);
    },
  });
  return new Response(gzip.stream().pipeThrough(new DecompressionStream('gzip')).pipeThrough(withinSize)).blob();
}
