// The converter's messages, with the element's options in place of the command's flags.
import { reworded, type Wording } from '../src/text/messages.js';

const wording: Wording = {
  control: (option) => `the option ${option}`,
  rewordings: [
    [/pass --allowCustomOp/, 'set --allowCustomOp'],
    [/^--(\w+): /, 'In --$1: '],
    [/, or name it with --prototxt/, ''],
    [/--weightQuantBits ([48])\b/, 'the size “$1-bit”'],
  ],
};

export const reword = (text: string) => reworded(text, wording);
