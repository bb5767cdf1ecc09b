import { hasPivot, runsForEachItem, runsSideBySide } from '../../spec/tree';
import type { Rule } from '../rule';

export const misplacedPivot: Rule = {
  id: 'misplaced-pivot',
  severity: 'error',
  *find(file) {
    for (const step of file.steps.filter(hasPivot)) {
      const blocks = [...step.within.map(({ block }) => block), ...(step.child ? [step] : [])];
      const around = blocks.find(
        ({ kind, spec }) => runsSideBySide(kind) || runsForEachItem(kind) || spec.onError || spec.critical === false,
      );
      if (!around) continue;
      const what = runsSideBySide(around.kind)
        ? 'a parallel block'
        : runsForEachItem(around.kind)
          ? 'a forEach'
          : 'a block with "onError"';
      yield {
        path: [...step.path, step.child ? 'saga' : 'pivot'],
        message: `A pivot is one point in a run, so it cannot be inside ${what}. Move it out of "${around.spec.id}".`,
      };
    }
  },
};
