import { Document, visit } from 'yaml';
import type { RecoveryReply } from './formats';

type Strategy = RecoveryReply['strategies'][number];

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
