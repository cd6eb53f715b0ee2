// The host's side of native/vfs/inflate.hpp.
import { inflateSync } from 'fflate';

export function inflateInto(deflated: Uint8Array, out: Uint8Array): boolean {
  try {
    return inflateSync(deflated, { out }).length === out.length;
  } catch {
    return false;
  }
}
