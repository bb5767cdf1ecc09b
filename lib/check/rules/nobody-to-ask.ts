import { personOf } from '../../contract/data/person';
import { effectfulsOf } from '../../spec/calls';
import { ownersOf } from '../../spec/names';
import type { SagaFile } from '../../spec/tree';
import type { Rule } from '../rule';
import { hasEscalation, isGated } from '../step-traits';

/** A file that is included twice may get its group from two includers. */
function smallestSize(root: SagaFile, file: SagaFile, group: string): number {
  const lists = ownersOf(root, file, 'approvers', group).map((owner) => owner?.spec.approvers?.[group]);
  return Math.min(...lists.flatMap((people) => (people ? new Set(people.map(personOf)).size : [])));
}

export const nobodyToAsk: Rule = {
  id: 'nobody-to-ask',
  severity: 'warning',
  fix: 'Set "escalation.to" to a group under "approvers".',
  *find(file, root) {
    for (const { spec, path } of effectfulsOf(file).filter((owner) => isGated(owner.spec))) {
      const at = { path: [...path, spec.approval ? 'approval' : 'irreversible'], onKey: true };
      const group = spec.approval?.by ?? file.spec.escalation?.to ?? root.spec.escalation?.to;
      const size = smallestSize(root, file, group ?? '');
      const quorum = spec.approval?.quorum ?? 1;
      if (group === undefined) {
        const message = 'This gate names no group, so nobody is asked and any operator may answer.';
        yield { ...at, message, fix: 'Set "approval.by" or "escalation.to".' };
      } else if (size < quorum) {
        yield {
          ...at,
          // An empty group is usually one that the construct fills.
          severity: size === 0 ? 'info' : 'warning',
          message: `This gate needs ${quorum} of "${group}", which lists ${size}.`,
          fix: `Add people to the group, here or in the construct's "approvers".`,
        };
      }
    }
    if (hasEscalation(root)) return;
    for (const { spec, path } of file.steps) {
      for (const [index, { then, notify }] of (spec.onError ?? []).entries()) {
        const key = then === 'escalate' ? 'then' : notify === true ? 'notify' : undefined;
        if (key)
          yield {
            path: [...path, 'onError', index, key],
            message: 'This rule calls on a person, and the saga names nobody.',
          };
      }
    }
    if (file === root && root.spec.rollback?.approval === 'always')
      yield {
        path: ['rollback', 'approval'],
        message: 'Every rollback waits for a person, and the saga names nobody.',
      };
  },
};
