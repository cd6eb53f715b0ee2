/** One entry of schema/options.json. */
export interface OptionSpec {
  name: string;
  short?: string;
  /** A second spelling of the flag. */
  alias?: string;
  /** A path names a file or a folder of the user's: on the disk, or among the companions. */
  type: 'boolean' | 'integer' | 'number' | 'numbers' | 'string' | 'list' | 'path' | 'paths' | 'shapes';
  default: boolean | number | string | string[];
  choices?: (number | string)[];
  minimum?: number;
  placeholder?: string;
  group: string;
  help: string;
}
