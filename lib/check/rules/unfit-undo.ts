import { type ActionUse, actionSpec, actionUses, longForm } from '../../spec/calls';
import type { ActionSpec } from '../../spec/schema';
import type { Finding, Rule } from '../rule';

function onlyReads({ http, aws }: ActionSpec): boolean {
  return (
    /^(GET|HEAD)$/i.test(http?.method ?? '') || /:(get|batchGet|list|describe|head|query|scan)(?![a-z])/.test(aws ?? '')
  );
}

function problemOf(
  undo: ActionUse,
  action: ActionSpec,
  other: ActionUse | undefined,
): Omit<Finding, 'path'> | undefined {
  const { name, owner } = undo;
  const related = other?.owner && [other.owner.step];
  const where = other?.owner ? `in "${other.owner.step.spec.id}"` : 'under "rollback.verify"';
  const vain = 'so a rollback would report as undone an effect that is still there';
  if (other?.owner?.spec.irreversible)
    return { related, message: `"${name}" is irreversible ${where}, yet as an undo it would run with no gate.` };
  if (other) return { related, message: `"${name}" is read-only ${where}, ${vain}.` };
  if (onlyReads(action)) return { message: `"${name}" only reads, ${vain}.` };
  const undoCall = longForm(owner?.spec.undo ?? {});
  if (name !== owner?.spec.do || undoCall.with !== undefined || undoCall.choose) return undefined;
  return action.aws || action.http
    ? { message: `The undo repeats the step's own request, ${vain}.` }
    : {
        severity: 'info',
        message: `"${name}" is its own undo, with the same input. Unless it looks at context.undoing, it acts twice.`,
      };
}

export const unfitUndo: Rule = {
  id: 'unfit-undo',
  severity: 'warning',
  fix: 'Name an action that reverses the step, or declare the step "irreversible" and use "mitigate".',
  *find(file) {
    const uses = actionUses(file);
    const unfit = uses.filter(
      ({ role, owner }) => role === 'verify' || (role === 'do' && (owner?.spec.readOnly || owner?.spec.irreversible)),
    );
    const byName = new Map(unfit.map((use) => [use.name, use]));
    for (const use of uses.filter(({ role }) => role === 'undo' || role === 'choice')) {
      const problem = problemOf(use, actionSpec(file, use.name), byName.get(use.name));
      if (problem) yield { path: use.path, ...problem };
    }
  },
};
