import { analysesIn } from '../../spec/analyse';
import { actionSpec, effectfulsOf, followUpSpecs } from '../../spec/calls';
import type { Rule } from '../rule';
import { seesOnlyRequest } from '../undo-requests';

export const callbackNotSent: Rule = {
  id: 'callback-not-sent',
  severity: 'warning',
  fix: 'Pass "{% $callback %}" in this call\'s own "with", or in a header.',
  *find(file) {
    for (const { spec, path } of effectfulsOf(file)) {
      for (const [key, call] of Object.entries({ do: spec, ...followUpSpecs(spec) })) {
        const action = actionSpec(file, call?.do ?? '');
        // A bare function still finds it in Lambda's client context.
        if (!action.callback || !seesOnlyRequest(action) || action.lambda !== undefined) continue;
        const sent = analysesIn([call?.with ?? null, action.http?.url ?? null, action.http?.headers ?? null]);
        if (sent.some(({ variables }) => variables.has('callback'))) continue;
        yield {
          path: [...path, key],
          message: `"${call?.do}" waits for a callback, and is never told where to post it.`,
        };
      }
    }
  },
};
