import type { Diagnostic } from '../spec/diagnostic';
import { type Loaded, loadSaga, type SpecInput } from '../spec/load';
import type { Path } from '../spec/text/source';
import { filesOf, type SagaFile, type SpecStep } from '../spec/tree';
import type { Finding, Rule } from './rule';
import { RULES } from './rules';
import { Silences } from './silences';

/** A rule's finding with its parts still apart, as a review needs them. */
export interface Hit {
  readonly diagnostic: Diagnostic;
  readonly file: SagaFile;
  readonly path: Path;
  readonly cause: string;
  readonly fix?: string;
  readonly related: readonly SpecStep[];
  /** The reason that the saga gives for silencing it. */
  readonly silenced?: string;
}

export function inReadingOrder(diagnostics: readonly Diagnostic[]): Diagnostic[] {
  const files = [...new Set(diagnostics.map((found) => found.file))];
  const unique = new Map(
    diagnostics.map((found) => [[found.file, found.line, found.column, found.message].join(':'), found]),
  );
  return [...unique.values()].sort(
    (a, b) => files.indexOf(a.file) - files.indexOf(b.file) || a.line - b.line || a.column - b.column,
  );
}

function hitOf(rule: Omit<Rule, 'find'>, finding: Finding, given: SagaFile): Hit {
  const { path, message: cause, onKey, file = given, fix = rule.fix, severity = rule.severity, related = [] } = finding;
  const message = fix ? `${cause} ${fix}` : cause;
  const diagnostic = file.source.diagnose(path, rule.id, severity, message, onKey ? 'key' : 'value');
  return { diagnostic, file, path, cause, fix, related };
}

/** What every rule finds in a saga and in those that it includes, silenced or not. */
export function applyRules(root: SagaFile): Hit[] {
  const silences = new Silences(root);
  const hits: Hit[] = [];
  for (const file of filesOf(root)) {
    for (const rule of RULES) {
      for (const finding of rule.find(file, root)) {
        const hit = hitOf(rule, finding, file);
        hits.push(rule.severity === 'error' ? hit : { ...hit, silenced: silences.reasonFor(rule.id, hit) });
      }
    }
  }
  const isWhole = hits.every(({ diagnostic }) => diagnostic.severity !== 'error');
  return [...hits, ...silences.problems(RULES, isWhole).map(({ rule, finding }) => hitOf(rule, finding, root))];
}

/** Loads a saga and reports all that is wrong with it, in one pass. */
export function checkSaga(spec: SpecInput, directory?: string): Loaded {
  const { file, diagnostics } = loadSaga(spec, directory);
  const hits = file ? applyRules(file).filter((hit) => hit.silenced === undefined) : [];
  return { file, diagnostics: inReadingOrder([...diagnostics, ...hits.map((hit) => hit.diagnostic)]) };
}
