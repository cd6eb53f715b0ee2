// What the package exports on every host, besides `convert` and `inspect`.
export type { Content, Converted, ConvertOptions, InspectOptions, Progress } from './api.js';
export { ConversionError } from './errors.js';
export type { ModelOptions } from './options.generated.js';
export type { Diagnostic, Inspection, Report, TensorInfo } from './report.js';
