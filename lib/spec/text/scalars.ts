import type { Diagnostic } from '../diagnostic';
import { MAX_DIAGNOSTICS } from '../limits';
import { numberProblem } from './numbers';
import type { Path, Source } from './source';

/** Under these keys any value is allowed, so the schema cannot tell what was meant. */
const FREE_VALUES: readonly unknown[] = ['with', 'vars', 'output', 'forEach', 'input'];
/** In capitals they are left alone: NO is Norway, and ON is Ontario. */
const OLD_BOOLEAN = /^(?:[Yy]es|[Nn]o|[Oo]n|[Oo]ff)$/;

function judge(source: Source, value: unknown, path: Path): Diagnostic | undefined {
  const isSuspect = typeof value === 'number' || (typeof value === 'string' && OLD_BOOLEAN.test(value));
  const written = isSuspect ? source.spelling(path) : undefined;
  if (written === undefined) return undefined;
  const problem = typeof value === 'number' ? numberProblem(written, value) : undefined;
  if (problem) return source.diagnose(path, 'invalid-value', 'error', problem);
  if (!path.some((key) => FREE_VALUES.includes(key))) return undefined;
  const warn = (message: string): Diagnostic => source.diagnose(path, 'ambiguous-value', 'warning', message);
  if (typeof value === 'string')
    return warn(
      `YAML 1.2 reads ${written} as text, which a condition takes as true. Write ${/^(y|on)/i.test(written)}, or "${written}" in quotes.`,
    );
  return /^(?:-?0\d|\+\d)/.test(written)
    ? warn(`YAML reads ${written} as the number ${value}. Write ${value}, or "${written}" in quotes.`)
    : undefined;
}

/** Values that YAML reads as something other than what their author may have meant. */
export function misreadScalars(source: Source): Diagnostic[] {
  const found: Diagnostic[] = [];
  function visit(value: unknown, path: Path): void {
    if (found.length >= MAX_DIAGNOSTICS) return;
    if (typeof value === 'object' && value !== null) {
      for (const [key, part] of Object.entries(value)) visit(part, [...path, key]);
      return;
    }
    const diagnostic = judge(source, value, path);
    if (diagnostic) found.push(diagnostic);
  }
  visit(source.value, []);
  return found;
}
