import { distance } from 'fastest-levenshtein';
import { Errors } from '../contract/errors';

export type Severity = 'error' | 'warning' | 'info';

export interface Diagnostic {
  readonly rule: string;
  readonly severity: Severity;
  /** The cause and the fix. */
  readonly message: string;
  readonly file: string;
  readonly line: number;
  readonly column: number;
  readonly length: number;
  readonly sourceLine: string;
}

const EXCERPT_CHARS = 160;

export function formatDiagnostic(found: Diagnostic, paint: (text: string) => string = (text) => text): string {
  const { file, line, column, severity, rule, sourceLine } = found;
  const from = column > EXCERPT_CHARS ? column - EXCERPT_CHARS / 2 : 0;
  const excerpt = sourceLine.slice(from, from + EXCERPT_CHARS + 40).replace(/\p{Cc}/gu, ' ');
  const indent = Math.max(0, column - 1 - from);
  const carets = '^'.repeat(Math.max(1, Math.min(found.length, excerpt.length - indent)));
  return [
    `${file}:${line}:${column} ${paint(severity)} ${rule}`,
    `  ${line} | ${excerpt}`,
    `  ${' '.repeat(String(line).length)} | ${' '.repeat(indent)}${paint(carets)}`,
    `  ${found.message.replace(/\p{Cc}/gu, ' ')}`,
  ].join('\n');
}

export function hasErrors(diagnostics: readonly Diagnostic[]): boolean {
  return diagnostics.some((found) => found.severity === 'error');
}

/** A saga with errors, each with its place. */
export class SpecError extends Error {
  override readonly name = Errors.invalidSpec;

  constructor(readonly diagnostics: readonly Diagnostic[]) {
    super(
      diagnostics
        .filter((found) => found.severity === 'error')
        .map((found) => formatDiagnostic(found))
        .join('\n\n'),
    );
  }
}

const LISTED_CHOICES = 12;

/** The fix for a name that is not among the known ones: the nearest, or else the list. */
export function suggest(wrong: string, known: Iterable<string>, otherwise = ''): string {
  const choices = [...new Set(known)];
  const gap = (choice: string): number => distance(wrong.toLowerCase(), choice.toLowerCase());
  const nearest = choices.toSorted((a, b) => gap(a) - gap(b))[0];
  if (nearest === undefined) return otherwise;
  if (gap(nearest) <= Math.max(1, Math.floor(wrong.length / 3)) + (wrong.length > 3 ? 1 : 0))
    return `Did you mean "${nearest}"?`;
  return `Choose from: ${choices.slice(0, LISTED_CHOICES).join(', ')}${choices.length > LISTED_CHOICES ? ', …' : '.'}`;
}
