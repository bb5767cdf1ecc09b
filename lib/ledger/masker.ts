import { mask } from '../contract/data/mask';
import { secretsOfFacts } from './fact-masks';
import type { RunState } from './fold';

/** Masks a value that a person or a model will read, knowing every sensitive value that the run has seen. */
export function maskerFor(sensitive: readonly string[], state: RunState): <T>(value: T) => T {
  const secrets = secretsOfFacts(state.facts, sensitive);
  return (value) => mask(value, sensitive, secrets);
}
