import { applyRules, type Hit } from '../../check/check';
import { groupedBy } from '../../contract/data/grouped';
import type { Diagnostic } from '../../spec/diagnostic';
import { type Path, valueAt } from '../../spec/text/source';
import type { SagaFile } from '../../spec/tree';
import { basisOf, type Design, shortHash } from '../design';
import type { Category, Finding, Priority } from '../finding';

/** What a rule's warning weighs in a review. */
export const WEIGHTS: ReadonlyMap<string, readonly [Priority, Category]> = new Map<string, [Priority, Category]>([
  ['irreversible-too-early', ['CRITICAL', 'ORDERING']],
  ['undo-needs-output', ['CRITICAL', 'COMPENSATION']],
  ['undo-own-key', ['CRITICAL', 'COMPENSATION']],
  ['supersedes-rolls-back', ['MEDIUM', 'ORDERING']],
  ['unfit-undo', ['CRITICAL', 'COMPENSATION']],
  ['critical-without-retry', ['MEDIUM', 'IDEMPOTENCY']],
  ['critical-without-escalation', ['HIGH', 'MONITORING']],
  ['unsafe-retry', ['HIGH', 'IDEMPOTENCY']],
  ['unfit-find', ['CRITICAL', 'COMPENSATION']],
  ['no-rejects', ['LOW', 'COMPENSATION']],
  ['no-business-key', ['HIGH', 'IDEMPOTENCY']],
  ['nobody-to-ask', ['HIGH', 'MONITORING']],
  ['waived-gate', ['MEDIUM', 'MONITORING']],
  ['outlasts-deadline', ['MEDIUM', 'ORDERING']],
  ['rollback-exceeds-rto', ['HIGH', 'COMPENSATION']],
  ['unbounded-loop', ['MEDIUM', 'ORDERING']],
  ['no-way-forward', ['HIGH', 'ORDERING']],
  ['aws-without-resources', ['MEDIUM', 'TESTING']],
  ['shadowed-rule', ['MEDIUM', 'ORDERING']],
  ['callback-not-sent', ['HIGH', 'ORDERING']],
  ['impossible-error', ['MEDIUM', 'ORDERING']],
  ['schema-mismatch', ['MEDIUM', 'ORDERING']],
  ['unmasked-secret', ['HIGH', 'MONITORING']],
]);

/** These offer a feature to a saga that is sound without it, so nobody has to answer for them. */
const SUGGESTIONS: readonly string[] = ['no-find'];

type Found = Pick<Hit, 'diagnostic' | 'cause' | 'fix' | 'silenced'> & {
  steps: string[];
  subject: string;
  basis: string;
};

/** An error's message has its fix in its last sentence. */
function split({ message }: Diagnostic): { cause: string; fix?: string } {
  const [, cause, fix] = /^(.*[.?])\s+([A-Z].*)$/s.exec(message) ?? [];
  return cause ? { cause, fix } : { cause: message };
}

function foundByRules(design: Design, root: SagaFile): Found[] {
  const keyOf = (file: SagaFile, path: Path): string => JSON.stringify([file.source.file, ...path]);
  const byPlace = new Map(design.outline.toReversed().map((step) => [keyOf(step.file, step.path), step.id]));
  const bySpec = new Map(design.outline.toReversed().map((step) => [step.spec, step.id]));
  return applyRules(root).map((hit) => {
    const { file, path, related, diagnostic } = hit;
    const own = path.map((_key, cut) => byPlace.get(keyOf(file, path.slice(0, path.length - cut)))).find(Boolean);
    const steps = [...new Set([own, ...related.map(({ spec }) => bySpec.get(spec))])].filter((id) => id !== undefined);
    const basis = basisOf(design, steps, own === undefined ? [valueAt(file.spec, path)] : undefined);
    return {
      ...hit,
      ...(hit.fix ? {} : split(diagnostic)),
      steps,
      subject: own ?? String(path.at(-1) ?? 'saga'),
      basis,
    };
  });
}

function placeOf({ file, line, column, rule }: Diagnostic): string {
  return [file, line, column, rule].join(':');
}

/** What `saga check` reports, and what the saga has silenced. */
export function ruleFindings(design: Design): Finding[] {
  const reported = design.file ? foundByRules(design, design.file) : [];
  const places = new Set(reported.map(({ diagnostic }) => placeOf(diagnostic)));
  const hits = reported.filter(({ diagnostic }) => !SUGGESTIONS.includes(diagnostic.rule));
  const ofLoading = design.diagnostics
    .filter((diagnostic) => !places.has(placeOf(diagnostic)))
    .map(
      (diagnostic): Found => ({ diagnostic, ...split(diagnostic), steps: [], subject: 'saga', basis: design.version }),
    );
  const all = [...ofLoading, ...hits].map((found) => ({ ...found, id: `${found.diagnostic.rule}:${found.subject}` }));
  const uses = groupedBy(all, ({ id }) => id);
  const findings = all.map(({ id, diagnostic, cause, fix, steps, basis, silenced }): Finding => {
    const { rule, severity, file, line, column } = diagnostic;
    const isError = severity === 'error';
    const [priority, category] = WEIGHTS.get(rule) ?? ['LOW', rule === 'missing-undo' ? 'COMPENSATION' : 'ORDERING'];
    return {
      id: uses.get(id)?.length === 1 ? id : `${id}:${shortHash(cause, 4)}`,
      rule,
      source: 'computed',
      priority: isError ? 'CRITICAL' : severity === 'info' ? 'LOW' : priority,
      category,
      steps,
      description: cause,
      recommendation: fix ?? 'Mend it.',
      location: { file, line, column },
      basis,
      isError: isError || undefined,
      silenced,
    };
  });
  return [...new Map(findings.map((finding) => [finding.id, finding])).values()];
}
