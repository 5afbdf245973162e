/** One measured figure. */
export interface Row {
  what: string;
  /** mintid's figure, with its unit. */
  ours: string;
  /** The peer's name and figure, from the same run. */
  peer?: string;
  /** How many times faster mintid is. */
  ratio?: number;
  target?: string;
  met?: boolean;
}

/** A group of figures that `npm run bench -- NAME` measures alone. */
export interface Suite {
  title: string;
  measure(): Promise<Row[]>;
}

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;
}

export function figure(value: number): string {
  return value.toLocaleString('en-US', { maximumFractionDigits: value >= 100 ? 0 : value >= 10 ? 1 : 2 });
}

/** The part of a row that holds a ratio to its target, if it has one. */
export function versus(ratio: number, target?: number): Pick<Row, 'ratio' | 'target' | 'met'> {
  return target === undefined ? { ratio } : { ratio, target: `${target} ×`, met: ratio >= target };
}

export function table(rows: Row[]): string {
  const lines = rows.map(({ what, ours, peer = '', ratio, target, met }) => [
    what,
    ours,
    peer,
    ratio === undefined ? '' : `${figure(ratio)} ×`,
    target === undefined ? '' : `${target}: ${met ? 'met' : '**missed**'}`,
  ]);
  const head = ['What', 'mintid', 'Peer', 'Ratio', 'Target'];
  return [head, head.map(() => '---'), ...lines].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}
