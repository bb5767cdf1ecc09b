import { expressionIn } from '../../contract/data/expression';
import { analyse, textsIn } from '../../spec/analyse';
import { effectfulsOf, longForm } from '../../spec/calls';
import type { Rule } from '../rule';
import { labelOf } from '../step-traits';

function readsOutput(source: string, id: string | undefined): boolean {
  const { variables, steps } = analyse(source);
  return variables.has('output') || steps.has(id ?? '') || /\$undoing\s*\.\s*output\b/.test(source);
}

export const undoNeedsOutput: Rule = {
  id: 'undo-needs-output',
  severity: 'warning',
  fix: 'Pass "{% $undoing.key %}" as well or instead, and let the undo find the effect by that key.',
  *find(file) {
    for (const owner of effectfulsOf(file)) {
      const texts = textsIn(longForm(owner.spec.undo ?? {}).with, [...owner.path, 'undo', 'with']);
      const sources = texts.map(({ path, text }) => ({ path, source: expressionIn(text) ?? 'null' }));
      const reader = sources.find(({ source }) => readsOutput(source, owner.spec.id));
      const allowsForUnknown = sources.some(({ source }) => /\$undoing\b(?!\s*\.\s*output\b)/.test(source));
      if (!reader || allowsForUnknown) continue;
      yield {
        path: reader.path,
        message: `${labelOf(owner)} is undone by its output, and has none if its reply was lost. The undo would then miss a live effect.`,
      };
    }
  },
};
