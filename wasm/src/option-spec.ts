/** One entry of schema/options.json. */
export interface OptionSpec {
  name: string;
  short?: string;
  type: 'boolean' | 'integer' | 'string' | 'list' | 'shapes';
  default: boolean | number | string | string[];
  choices?: number[];
  minimum?: number;
  placeholder?: string;
  group: string;
  help: string;
}
