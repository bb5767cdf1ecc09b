import { effectfulsOf } from '../../spec/calls';
import type { Rule } from '../rule';

export const nobodyToAsk: Rule = {
  id: 'nobody-to-ask',
  severity: 'warning',
  *find(file, root) {
    for (const { spec, path } of effectfulsOf(file)) {
      const isGated = (spec.irreversible || spec.approval) && !spec.approval?.waived;
      if (!isGated || spec.approval?.by || file.spec.escalation?.to || root.spec.escalation?.to) continue;
      const message =
        'This gate names no group, so nobody is asked and any operator may answer. Set "approval.by" or "escalation.to".';
      yield { path: [...path, spec.approval ? 'approval' : 'irreversible'], onKey: true, message };
    }
  },
};
