import { effectfulsOf } from '../spec/calls';
import { suggest } from '../spec/diagnostic';
import type { Path } from '../spec/text/source';
import { filesOf, type SagaFile } from '../spec/tree';
import type { Finding, Rule } from './rule';

/** What reading or sizing a saga reports, outside any rule. */
export const LOADING_RULES: readonly string[] = [
  'ambiguous-value',
  'yaml-syntax',
  'unquoted-expression',
  'unknown-key',
  'missing-key',
  'invalid-value',
  'missing-file',
  'saga-cycle',
  'too-large',
];

export const invalidSilence = { id: 'invalid-silence', severity: 'warning' } as const;
export const unusedSilence = { id: 'unused-silence', severity: 'info', fix: 'Remove the entry.' } as const;

interface Silence {
  readonly rule: string;
  readonly reason: string;
  readonly file: SagaFile;
  readonly path: Path;
  isUsed: boolean;
}

function keyOf(rule: string, holder: Path): string {
  return JSON.stringify([rule, ...holder]);
}

function silencesIn(file: SagaFile): Map<string, Silence> {
  const holders = [
    { spec: file.spec, path: [] },
    ...Object.entries(file.spec.actions ?? {}).map(([name, spec]) => ({ spec, path: ['actions', name] })),
    ...file.steps,
    ...effectfulsOf(file).filter(({ isTool }) => isTool),
  ];
  return new Map(
    holders.flatMap(({ spec, path }) =>
      Object.entries(spec?.silence ?? {}).map(([rule, reason]): [string, Silence] => [
        keyOf(rule, path),
        { rule, reason, file, path: [...path, 'silence', rule], isUsed: false },
      ]),
    ),
  );
}

/** The `silence` entries of a saga. One covers whatever holds it; the root's covers included sagas too. */
export class Silences {
  private readonly byFile: Map<SagaFile, Map<string, Silence>>;

  constructor(private readonly root: SagaFile) {
    this.byFile = new Map(filesOf(root).map((file) => [file, silencesIn(file)]));
  }

  reasonFor(rule: string, { file, path }: { file: SagaFile; path: Path }): string | undefined {
    const own = this.byFile.get(file);
    let silence: Silence | undefined;
    for (let length = path.length; length >= 0 && own?.size && !silence; length--)
      silence = own.get(keyOf(rule, path.slice(0, length)));
    silence ??= this.byFile.get(this.root)?.get(keyOf(rule, []));
    if (silence) silence.isUsed = true;
    return silence?.reason;
  }

  /** To be asked once the rules have run. In a saga that is not whole, a rule may have had nothing to look at. */
  problems(rules: readonly Rule[], isWhole: boolean): { rule: Omit<Rule, 'find'>; finding: Finding }[] {
    const silenceable = rules.filter(({ severity }) => severity !== 'error').map(({ id }) => id);
    const known = [...LOADING_RULES, invalidSilence.id, unusedSilence.id, ...rules.map(({ id }) => id)];
    const entries = [...this.byFile.values()].flatMap((silences) => [...silences.values()]);
    return entries.flatMap(({ rule, file, path, isUsed }): ReturnType<Silences['problems']> => {
      const at = { file, path, onKey: true };
      if (!silenceable.includes(rule)) {
        const finding = known.includes(rule)
          ? { ...at, message: `"${rule}" cannot be silenced.`, fix: 'Mend what it reports, and remove the entry.' }
          : { ...at, message: `There is no rule "${rule}".`, fix: suggest(rule, silenceable) };
        return [{ rule: invalidSilence, finding }];
      }
      // An included saga may need its entry when it is checked alone.
      if (isUsed || !isWhole || file !== this.root) return [];
      return [{ rule: unusedSilence, finding: { ...at, message: `"${rule}" reports nothing here.` } }];
    });
  }
}
