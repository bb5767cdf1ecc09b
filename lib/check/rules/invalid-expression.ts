import { expressionIn } from '../../contract/data/expression';
import { analyse, textsIn } from '../../spec/analyse';
import { sitesOf } from '../../spec/sites';
import type { Rule } from '../rule';

export const invalidExpression: Rule = {
  id: 'invalid-expression',
  severity: 'error',
  *find(file) {
    for (const site of sitesOf(file)) {
      for (const { path, text } of textsIn(site.value, site.path)) {
        const source = expressionIn(text);
        if (source === undefined) {
          const looksMeant = /\{%.*\$/s.test(text) && (text.includes('%}') || text.trimStart().startsWith('{%'));
          const message = `An expression must be the whole text, from "{%" to "%}". To mix in text, write "{% 'Hello ' & $input.name %}".`;
          if (looksMeant) yield { path, message };
          continue;
        }
        const { error, bareNames } = analyse(source);
        if (error) yield { path, message: `This is not valid JSONata: ${error}.` };
        for (const name of bareNames) {
          yield {
            path,
            message: `"${name}" has nothing to refer to here. Start from a variable, as in $input.id, or put text in quotes.`,
          };
        }
      }
    }
  },
};
