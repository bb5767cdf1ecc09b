import type { Rule } from '../rule';
import { followsPivot } from '../step-traits';
import { itemLimit } from '../worst-case';

export const unboundedLoop: Rule = {
  id: 'unbounded-loop',
  severity: 'info',
  fix: 'Set "maxItems".',
  *find(file, root) {
    for (const step of file.steps.filter(({ path }) => !file.isDamaged(path))) {
      const { spec, path, kind } = step;
      if (kind === 'loop' && itemLimit(file, step) === undefined) {
        yield {
          path: [...path, 'forEach'],
          onKey: true,
          // Without a limit, nothing can show that the rto holds.
          severity: root.spec.rto ? 'warning' : 'info',
          message: `"${spec.id}" takes as many items as the execution's history has room for, so a run and its rollback have no stated bound.`,
        };
      }
      const hasDeadline = root.spec.deadline !== undefined && !followsPivot(step, file, root);
      if (!spec.until || spec.maxPolls !== undefined || hasDeadline) continue;
      yield {
        path: [...path, 'until'],
        onKey: true,
        message: `"${spec.id}" polls for as long as the execution's history has room.`,
        fix: 'Set "maxPolls".',
      };
    }
  },
};
