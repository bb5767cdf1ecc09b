import { isHighRisk } from '../../contract/manifest/lookup';
import type { Rule } from '../rule';
import { hasEscalation } from '../step-traits';

export const criticalWithoutEscalation: Rule = {
  id: 'critical-without-escalation',
  severity: 'warning',
  fix: 'Set "escalation.to" or "escalation.webhook".',
  *find(file, root) {
    if (hasEscalation(root) || root.isDamaged([]) || root.isDamaged(['escalation'])) return;
    if (file === root && isHighRisk(root.spec.risk))
      yield {
        path: ['risk'],
        message: `This saga's risk is ${root.spec.risk}, and it names nobody to tell when a rollback fails.`,
      };
    for (const { spec, path } of file.steps) {
      if (spec.critical !== true || spec.onError?.some(({ notify }) => typeof notify === 'string')) continue;
      yield {
        path: [...path, 'critical'],
        onKey: true,
        message: `"${spec.id}" is critical, and the saga names nobody to tell when it or its undo fails.`,
      };
    }
  },
};
