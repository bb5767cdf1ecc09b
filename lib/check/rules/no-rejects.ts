import { actionSpec, effectfulsOf } from '../../spec/calls';
import type { Rule } from '../rule';
import { followsPivot, labelOf } from '../step-traits';

export const noRejects: Rule = {
  id: 'no-rejects',
  severity: 'info',
  fix: 'List the errors that prove that nothing happened under "rejects", or write "rejects: []" if there are none.',
  *find(file, root) {
    for (const owner of effectfulsOf(file)) {
      const { spec, path, step } = owner;
      const hasEffect = spec.undo || spec.irreversible || (step.isPivot && !spec.readOnly);
      if (!hasEffect || spec.rejects || actionSpec(file, spec.do ?? '').rejects) continue;
      if (file.isDamaged(path) || followsPivot(step, file, root)) continue;
      const result = step.isPivot ? 'rules out a rollback' : spec.undo ? 'calls its undo' : 'ends as a leftover';
      yield {
        path: [...path, 'do'],
        message: `${labelOf(owner)} lists no "rejects", so even a plain refusal counts as unknown and ${result}.`,
      };
    }
  },
};
