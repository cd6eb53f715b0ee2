// Where a browser worker writes.
import { failure, messageOf } from '../errors.js';
import type { HostSink, Part } from '../host.js';
import { formatBytes } from '../wording.js';
import { openWorkspace } from './storage.js';

function outOfSpace(size: number) {
  const hint = 'Free some disk space, leave private browsing, or use the tomnn command.';
  return failure('write-failed', `The browser has no room to store the ${formatBytes(size)} result`, hint);
}

function cannotStore(size: number, cause: unknown) {
  if (cause instanceof DOMException && cause.name === 'QuotaExceededError') return outOfSpace(size);
  return failure('write-failed', `The browser cannot store the result: ${messageOf(cause)}`);
}

async function createFile(workspace: string, part: Part, size: number) {
  const name = typeof part === 'string' ? part : `code-${part.index}`;
  try {
    const file = await (await openWorkspace(workspace)).getFileHandle(name, { create: true });
    const access = await file.createSyncAccessHandle();
    // Claims the quota at once, and not step by step.
    access.truncate(size);
    return { file, access };
  } catch (error) {
    throw cannotStore(size, error);
  }
}

export async function storageSink(workspace: string, part: Part, size: number): Promise<HostSink<Blob>> {
  const { file, access } = await createFile(workspace, part, size);
  let at = 0;
  return {
    append(bytes) {
      let count: number;
      try {
        count = access.write(bytes, { at });
      } catch (error) {
        throw cannotStore(size, error);
      }
      // In a private window, a write that fails returns a wrong count and does not throw.
      if (count !== bytes.length) throw outOfSpace(size);
      at += count;
    },
    async finish() {
      access.close();
      const whole = await file.getFile();
      if (whole.size !== size) throw outOfSpace(size);
      return whole;
    },
  };
}

export function blobSink(size: number): HostSink<Blob> {
  const parts: Blob[] = [];
  return {
    append: (bytes) => void parts.push(new Blob([bytes as Uint8Array<ArrayBuffer>])),
    async finish() {
      const whole = new Blob(parts);
      // A blob that found no room fails only when it is read.
      await whole
        .slice(-1)
        .arrayBuffer()
        .catch(() => Promise.reject(outOfSpace(size)));
      return whole;
    },
  };
}
