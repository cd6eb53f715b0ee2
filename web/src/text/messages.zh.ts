// The converter's common sentences in Chinese. Written by a language model.
import type { Wording } from './messages.js';

const CONTROLS: Record<string, string> = {
  inputShape: '“形状”',
  inputs: '“起点”',
  outputs: '“终点”',
  samples: '“添加样本”',
  prototxt: '“添加缺少的文件”',
  check: '“校验”',
  driver: '“运行模型”',
  emit: '“重建计算图”',
};

export const chineseWording: Wording = {
  control: (option) => CONTROLS[option] ?? `“高级选项”中的 ${option}`,
  rewordings: [
    // Files
    [/^('.*') is empty$/, '$1 是空文件'],
    [/^('.*') does not exist$/, '找不到 $1'],
    [/^('.*') is not a model in a known format$/, '$1 不是已知格式的模型'],
    [/^('.*') is a Git LFS pointer, not the file itself$/, '$1 是 Git LFS 指针，而不是文件本身'],
    [/Fetch the real file with `git lfs pull`\./, '请用 `git lfs pull` 获取真正的文件。'],
    [/^('.*') is a saved web page, not the file itself$/, '$1 是保存下来的网页，而不是文件本身'],
    [/Download it through the page's download or raw link\./, '请通过网页上的下载或 raw 链接下载。'],
    [/Copy or download the file again\./, '请重新复制或下载该文件。'],
    [/Check that it was copied or downloaded whole\./, '请确认文件已完整复制或下载。'],
    [/^A part of the converter could not be downloaded\.$/, '转换器的一部分未能下载。'],
    [/Check the connection, and try again\./, '请检查网络连接后重试。'],
    [
      /This is a bug in tomnn\. Please report it, with the model if you can\./,
      '这是 tomnn 的缺陷。请报告，并尽量附上模型。',
    ],
    // Ops, shapes and cuts
    [/^the op is not supported$/, '不支持这个算子'],
    [/^the op is not supported in so old an opset$/, '不支持这么旧的 opset 中的这个算子'],
    [
      /^the op is not supported; it is not standard ONNX, but of the domain (.*)$/,
      '不支持这个算子；它不是标准 ONNX 算子，而属于域 $1',
    ],
    [/^the op works on text, and MNN has no string tensors$/, '这个算子处理文本，而 MNN 没有字符串张量'],
    [
      /To keep it for code of your own to run, pass --allowCustomOp\./,
      '如需保留它并由你自己的代码运行，请开启 --allowCustomOp。',
    ],
    [/^(?:--\w+: )?the model has no tensor (.*)$/, '模型中没有张量 $1'],
    [/^(?:--\w+: )?the model has no input (.*)$/, '模型中没有输入 $1'],
    [/Did you mean (.*) or (.*)\?/, '是不是 $1 或 $2？'],
    [/Did you mean (.*)\?/, '是不是 $1？'],
    [/^--inputShape gives ('.*') (\d+) dimensions, but it is (.*)$/, '为 $1 填写了 $2 个维度，但它是 $3'],
    [/^the type of the input ('.*') is not known$/, '输入 $1 的类型未知'],
    [
      /Give its shape with --inputShape .*, and it is taken to be float32\./,
      '请在“形状”中填写它的形状，类型将视为 float32。',
    ],
    [/Give (it|them|the inputs' shapes) with --inputShape( \S+)?\./, '请在“形状”中填写。'],
    [
      /^The file relies on the fixed sizes of (.*), so do not resize those\.$/,
      '文件依赖 $1 的固定尺寸，请勿调整这些尺寸。',
    ],
    [/\(ax[ie]s ([\d, ]+)\)/g, '（第 $1 轴）'],
    [/To resize one, open it with a \? in --inputShape\./, '如需调整某个尺寸，请在“形状”中把它写成 ?。'],
    // The result
    [/^The runtime passes (.*)\.$/, '运行时传递的类型有所不同：$1。'],
    [
      /^The model has control flow or shapes that depend on values, which a Session cannot run\.$/,
      '模型含有控制流或依赖数值的形状，Session 无法运行。',
    ],
    [/Load it with MNN's Module API\./, '请用 MNN 的 Module API 加载。'],
    [/^Weights are .*, so the results differ from the source model's\./, '权重已压缩，因此结果与源模型不同。'],
    [/ Of the (\d+) layers, (\d+) have more bits\./, '在 $1 层中，有 $2 层使用了更多位数。'],
    [/^Compression was asked for, but the model has no weights that it applies to\.$/, '模型中没有可以压缩的权重。'],
    [
      /Keep it beside the model, under the model's name with \.weight added\./,
      '请把它放在模型旁边，文件名为模型名加 .weight。',
    ],
    // Samples and fp16
    [
      /^fp16 was tried on made-up inputs, which may overflow in other places than real ones do\.$/,
      'fp16 是用自动生成的输入试算的，其溢出位置可能与真实输入不同。',
    ],
    [/Give a few (dozen )?real inputs with samples\./, '请用“添加样本”提供一些真实输入。'],
    [
      /^Compression learnt from only (\d+) samples?, so other inputs may fare worse\.$/,
      '压缩只用了 $1 个样本，其他输入的效果可能更差。',
    ],
    [
      /^Compression learnt from only (\d+) samples?, .* the same ones\.$/,
      '压缩只用了 $1 个样本，误差也是在这些样本上测得的，其他输入的效果可能更差。',
    ],
    [/^Give (\d+) or more\.$/, '请提供至少 $1 个。'],
    [
      /^the picture '.*' needs one input .* the model has none$/,
      '图片样本需要一个四维、1 或 3 通道的输入，而此模型没有。请移除图片，改用 .npy 文件。',
    ],
    [/If its channels are an open size, fix them with inputShape\./, '如果通道数可变，请在“形状”中固定它。'],
    [/^(\w+) needs samples$/, '$1 需要样本'],
    [
      /^The tensor ('.*') reaches (\S+) on these inputs, and fp16 ends at 65504\.$/,
      '在这些输入下，张量 $1 达到 $2，而 fp16 的上限是 65504。',
    ],
    [
      /^A tensor in this layer reaches (\S+) on these inputs, and fp16 ends at 65504\.$/,
      '在这些输入下，该层的一个张量达到 $1，而 fp16 的上限是 65504。',
    ],
    [
      /^Phones compute in fp16 at low precision, .* repairs it\.$/,
      '手机在低精度下以 fp16 计算，这会破坏输出。选择“手机 CPU”即可修复。',
    ],
  ],
};
