import { filesOf } from '../../spec/tree';
import type { Rule } from '../rule';

export const missingRisk: Rule = {
  id: 'missing-risk',
  severity: 'error',
  *find(file, root) {
    if (file !== root || file.spec.risk || file.isDamaged([])) return;
    const usesAgent = (each: typeof file): boolean => each.steps.some((step) => step.kind === 'agent');
    const agent = file.steps.find(
      (step) => step.kind === 'agent' || (step.child && filesOf(step.child).some(usesAgent)),
    );
    const path = file.spec.planner ? ['planner'] : agent?.path;
    if (path)
      yield {
        path,
        onKey: true,
        message: 'A saga that uses a model must state its risk. Add "risk: low", "medium", "high" or "critical".',
      };
  },
};
