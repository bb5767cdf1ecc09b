import type { Diagnostic } from '../spec/diagnostic';
import { type Loaded, loadSaga, type SpecInput } from '../spec/load';
import { filesOf } from '../spec/tree';
import { RULES } from './rules';

export function inReadingOrder(diagnostics: readonly Diagnostic[]): Diagnostic[] {
  const files = [...new Set(diagnostics.map((found) => found.file))];
  const unique = new Map(
    diagnostics.map((found) => [[found.file, found.line, found.column, found.message].join(':'), found]),
  );
  return [...unique.values()].sort(
    (a, b) => files.indexOf(a.file) - files.indexOf(b.file) || a.line - b.line || a.column - b.column,
  );
}

/** Loads a saga and reports all that is wrong with it, in one pass. */
export function checkSaga(spec: SpecInput, directory?: string): Loaded {
  const { file: root, diagnostics } = loadSaga(spec, directory);
  for (const file of root ? filesOf(root) : []) {
    for (const { id, severity, find } of RULES) {
      for (const { path, message, onKey } of find(file, root ?? file)) {
        diagnostics.push(file.source.diagnose(path, id, severity, message, onKey ? 'key' : 'value'));
      }
    }
  }
  return { file: root, diagnostics: inReadingOrder(diagnostics) };
}
