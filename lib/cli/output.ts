import { createColors } from 'picocolors';
import { shellWord } from '../view/commands';

export const Exit = { ok: 0, notPassed: 1, unusable: 2 } as const;

/** Users' data is text: it may not move the cursor, change colours or reorder a line. */
export function plainText(text: string): string {
  return text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (char) =>
    /\s/.test(char) ? ' ' : `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** A word of a command that is printed for pasting. */
export function printedWord(text: string): string {
  return shellWord(plainText(text));
}

/** Rows with their columns lined up. The last column is not padded, and so may have colour. */
export function table(rows: readonly (readonly string[])[], indent = ''): string {
  const widths: number[] = [];
  for (const row of rows)
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, cell.length);
  return rows
    .map(
      (row) =>
        indent +
        row.map((cell, column) => (column < row.length - 1 ? cell.padEnd(widths[column] ?? 0) : cell)).join('  '),
    )
    .join('\n');
}

/** A reader that has had enough, as `head` has, is no error. */
export function ignoreClosedPipe(): void {
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error;
  });
}

/** Where a command writes. With `--json`, standard output gets one document and nothing else. */
export class Output {
  readonly colors: ReturnType<typeof createColors>;
  exitCode: number = Exit.ok;

  constructor(
    readonly isJson: boolean,
    readonly stdout: Pick<NodeJS.WriteStream, 'write' | 'isTTY'> = process.stdout,
    readonly stderr: Pick<NodeJS.WriteStream, 'write'> = process.stderr,
  ) {
    this.colors = createColors(
      Boolean(stdout.isTTY) && !isJson && !process.env.NO_COLOR && process.env.TERM !== 'dumb',
    );
  }

  result(document: object, forPeople: () => string, exitCode: number = Exit.ok): void {
    this.stdout.write(`${this.isJson ? JSON.stringify(document, null, 2) : forPeople()}\n`);
    this.exitCode = exitCode;
  }

  note(text: string): void {
    this.stderr.write(`${text}\n`);
  }
}
