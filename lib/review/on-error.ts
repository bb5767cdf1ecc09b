import { Document, visit } from 'yaml';
import type { RecoveryPlan, Strategy } from './formats';

/** A strategy as a rule of `onError`. Compensating is what a rollback does, so the two are one rule. */
export function errorRuleOf({ strategy, parameters: { errors, retry, notify } }: Strategy): object {
  const then = strategy === 'compensate' ? 'rollback' : strategy === 'retry' ? undefined : strategy;
  return { errors: errors?.length ? errors : undefined, retry, then, notify };
}

/** YAML to paste into the step. */
export function onErrorYaml(strategy: Strategy): string {
  const document = new Document({ onError: [errorRuleOf(strategy)] });
  visit(document, {
    Map: (_key, node, above) => {
      node.flow = above.length > 1;
    },
  });
  return document.toString({ lineWidth: 0 }).trim();
}

/** One `onError` for each step and source. Its rules keep their order, but one for every error goes last. */
export function snippetsOf(strategies: RecoveryPlan['strategies']): string {
  const groups = new Map<string, string[]>();
  const isForAll = ({ parameters }: Strategy): number => Number(!parameters.errors?.length);
  for (const each of strategies.filter(({ on_error }) => on_error)) groups.set(titleOf(each), []);
  for (const each of strategies.toSorted((a, b) => isForAll(a) - isForAll(b)))
    groups.get(titleOf(each))?.push(...each.on_error.split('\n').slice(1));
  return [...groups].map(([title, rules]) => [title, 'onError:', ...rules].join('\n')).join('\n\n');
}

function titleOf({ step_id, source }: RecoveryPlan['strategies'][number]): string {
  return `# ${step_id.replace(/\s+/g, ' ')} (${source})`;
}
