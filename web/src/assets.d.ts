declare module '*.svg' {
  const url: string;
  export default url;
}

interface Window {
  /** Only Chromium has it. */
  showDirectoryPicker?(options: { mode: 'readwrite' }): Promise<FileSystemDirectoryHandle>;
}
