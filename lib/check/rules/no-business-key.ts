import { UNSTABLE_FUNCTIONS } from '../../contract/data/expression';
import { isHighRisk } from '../../contract/manifest/lookup';
import { analysesIn } from '../../spec/analyse';
import type { Rule } from '../rule';

export const noBusinessKey: Rule = {
  id: 'no-business-key',
  severity: 'info',
  fix: 'Set "key" to what identifies the request, such as "{% $input.orderId %}".',
  *find(file, root) {
    if (file !== root || file.isDamaged([])) return;
    const [key] = analysesIn(file.spec.key);
    const unstable = UNSTABLE_FUNCTIONS.find((name) => key?.variables.has(name));
    if (!key) {
      yield {
        path: ['saga'],
        severity: isHighRisk(root.spec.risk) ? 'warning' : 'info',
        message: 'This saga has no business key, so a request that is sent twice runs twice.',
      };
    } else if (unstable) {
      const message = `$${unstable}() gives each start a new key, so a request that is sent twice runs twice.`;
      yield { path: ['key'], severity: 'warning', message };
    }
  },
};
