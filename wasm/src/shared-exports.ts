// What the package exports on every host, besides its functions.
export type {
  CheckOptions,
  CodeOptions,
  Content,
  Converted,
  ConvertOptions,
  GeneratedFile,
  InspectOptions,
  MnnFiles,
  Progress,
  RewriteOptions,
} from './api.js';
export { ConversionError } from './errors.js';
export type * from './graph.js';
export type { ModelOptions, Shape } from './options.generated.js';
export type {
  CheckReport,
  Diagnostic,
  Inspection,
  LanguageReport,
  PassInfo,
  Preprocessing,
  Report,
  TensorInfo,
} from './reports.generated.js';
