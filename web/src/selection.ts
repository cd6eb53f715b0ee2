// Tells a model from its companions among the files that the user gave.

export interface Selection {
  model: File;
  companions: File[];
}

const hasModelName = (file: File) => /\.(onnx|pb|pbtxt|tflite|caffemodel|pt|pth|jit|zip|mnn)$/i.test(file.name);

/** `incomplete` is an earlier selection that lacks a companion. The result is a selection, or why there is none. */
export function selectFiles(files: File[], incomplete?: Selection): Selection | string {
  const [named, ...rivals] = files.filter(hasModelName);
  if (rivals.length > 0) return 'Choose one model at a time, with its companion files if it has any.';
  if (!named && incomplete) return { ...incomplete, companions: [...incomplete.companions, ...files] };
  const model = named ?? (files.length === 1 ? files[0] : undefined);
  if (!model) return 'None of these files is named like a model. Choose the model alone first.';
  return { model, companions: files.filter((file) => file !== model) };
}

/** A Caffe model's definition need not have the name of its weights. */
export function pairingOptions({ companions }: Selection): { prototxt?: string } {
  const definition = companions.find(({ name }) => /\.prototxt$/i.test(name));
  return definition ? { prototxt: definition.name } : {};
}

export function outputName({ model }: Selection): string {
  return `${model.name.replace(/(?<=.)\.[^.]*$/, '')}.mnn`;
}
