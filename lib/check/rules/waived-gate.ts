import { expressionIn } from '../../contract/data/expression';
import { isHighRisk } from '../../contract/manifest/lookup';
import { effectfulsOf } from '../../spec/calls';
import type { Rule } from '../rule';
import { labelOf } from '../step-traits';

export const waivedGate: Rule = {
  id: 'waived-gate',
  severity: 'info',
  fix: 'Ask a group with "approval.by", or waive only the harmless cases with a condition in "approval.when".',
  *find(file, root) {
    for (const owner of effectfulsOf(file)) {
      const { waived, when } = owner.spec.approval ?? {};
      if (!waived && when !== false && expressionIn(when)?.trim() !== 'false') continue;
      yield {
        path: [...owner.path, 'approval', waived ? 'waived' : 'when'],
        onKey: true,
        severity: isHighRisk(root.spec.risk) || !waived ? 'warning' : 'info',
        message: `${labelOf(owner)} always runs with nobody's approval (${waived ?? 'no reason is given'}).`,
      };
    }
  },
};
