import { own } from '../../contract/data/json';
import { effectfulsOf } from '../../spec/calls';
import type { Rule } from '../rule';
import { hasEscalation, isGated } from '../step-traits';

export const nobodyToAsk: Rule = {
  id: 'nobody-to-ask',
  severity: 'warning',
  fix: 'Set "escalation.to" to a group under "approvers".',
  *find(file, root) {
    for (const { spec, path } of effectfulsOf(file).filter((owner) => isGated(owner.spec))) {
      const at = { path: [...path, spec.approval ? 'approval' : 'irreversible'], onKey: true };
      const group = spec.approval?.by ?? file.spec.escalation?.to ?? root.spec.escalation?.to;
      const people = own(root.spec.approvers, group ?? '') ?? own(file.spec.approvers, group ?? '');
      const size = new Set(people?.map((person) => person.toLowerCase())).size;
      const quorum = spec.approval?.quorum ?? 1;
      if (group === undefined) {
        const message = 'This gate names no group, so nobody is asked and any operator may answer.';
        yield { ...at, message, fix: 'Set "approval.by" or "escalation.to".' };
      } else if (people && size < quorum) {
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
