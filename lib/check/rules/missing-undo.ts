import { effectfulsOf } from '../../spec/calls';
import type { Rule } from '../rule';

export const missingUndo: Rule = {
  id: 'missing-undo',
  severity: 'error',
  *find(file) {
    for (const { spec, path, step, isTool } of effectfulsOf(file)) {
      const stated = (['undo', 'irreversible', 'readOnly'] as const).filter((key) => spec[key]);
      const what = isTool ? `The tool "${spec.do}"` : `The step "${spec.id}"`;
      if (stated.length > 1) {
        yield {
          path: [...path, stated[1] as string],
          onKey: true,
          message: `${what} has ${stated.join(' and ')}. Keep the one that is true.`,
        };
      } else if (stated.length === 0 && (isTool || !step.pastPivot) && !file.isDamaged(path)) {
        const message = `${what} does not say how it is undone. Add "undo: <action>", "irreversible: <why>" or "readOnly: true".`;
        yield { path: [...path, 'do'], message };
      }
    }
  },
};
