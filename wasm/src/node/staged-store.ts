// Writes the parts of a staged output into their temporary files.
import path from 'node:path';
import { failure } from '../errors.js';
import type { HostFiles, HostSink, Part, Store, Written } from '../host.js';
import type { DiskFiles } from './disk-files.js';
import { DiskReader } from './disk-reader.js';
import { FileSinks } from './file-sink.js';
import { accessFor, createFile } from './permissions.js';
import { moveOf, type StagedOutput, weightLinkMoves } from './staged-output.js';
import { writing } from './system-error.js';

export class StagedStore implements Store<string> {
  readonly #output: StagedOutput;
  readonly #sources: DiskFiles | undefined;
  readonly #sinks = new FileSinks();

  /** No part may replace one of `sources`. */
  constructor(output: StagedOutput, sources?: DiskFiles) {
    this.#output = output;
    this.#sources = sources;
  }

  create(part: Part, size: number): HostSink<string> {
    const move = moveOf(this.#output, part);
    for (const { name, target } of [move, ...(part === 'weights' ? weightLinkMoves(this.#output) : [])]) {
      if (!writing(name, () => this.#sources?.includes(target))) continue;
      throw failure('invalid-option', `The output ${name} is one of the model's own files`, 'Choose another name.');
    }
    const { name, target, temporary } = move;
    const descriptor = writing(name, () => createFile(temporary, accessFor(target, this.#output.target)));
    return this.#sinks.add(name, descriptor, size);
  }

  readBack({ weights }: Written<string>): HostFiles {
    const output = this.#output;
    const name = path.basename(output.name);
    // A result without weights of its own may refer to those that are there, as one made from JSON does.
    const weightFile = weights ? moveOf(output, 'weights').temporary : `${output.name}.weight`;
    const reader = new DiskReader();
    const open = (asked: string) => {
      if (asked === name) return reader.open(moveOf(output, 'model').temporary);
      return asked === `${name}.weight` ? reader.open(weightFile) : undefined;
    };
    return { modelPath: name, open, list: () => undefined, release: () => reader.release() };
  }

  /** After a failure. A worker's descriptors close when it ends. */
  closeUnfinished(): Promise<void> {
    return this.#sinks.closeAll();
  }
}
