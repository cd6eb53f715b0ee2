export interface Line {
  text: string;
  change: 'kept' | 'removed' | 'added';
}

/** The lines of `after` in order, with those that only `before` has among them. A graph's lines seldom repeat or move. */
export function lineChanges(before: string, after: string): Line[] {
  const [old, now] = [before.trimEnd().split('\n'), after.trimEnd().split('\n')];
  const [inOld, inNow] = [new Set(old), new Set(now)];
  const lines: Line[] = [];
  let next = 0;
  const takeRemoved = () => {
    for (let text = old[next]; text !== undefined && !inNow.has(text); text = old[++next]) {
      lines.push({ text, change: 'removed' });
    }
  };
  for (const text of now) {
    takeRemoved();
    if (inOld.has(text)) next++;
    lines.push({ text, change: inOld.has(text) ? 'kept' : 'added' });
  }
  return lines;
}
