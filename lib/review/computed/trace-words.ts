import type { Trace } from './trace';

export function injectionOf({ faults, answers = {} }: Trace): string {
  return [...faults, ...Object.entries(answers).map(([step, answer]) => `${answer} ${step}`)].join(', ') || 'none';
}

/** How the run recovers, in a sentence. */
export function recoveryPathOf({ undone, outcome, waitingAt, kind, leftovers }: Trace): string {
  const undos =
    undone.length > 0 ? `Runs ${undone.map(({ action, step }) => `${action} (${step})`).join(', then ')}. ` : '';
  const left = leftovers.length > 0 ? `, and lists ${leftovers.map(({ path }) => path).join(', ')}` : '';
  if (outcome === 'waiting') return `${undos}Waits for a person at ${waitingAt.join(', ')}.`;
  if (outcome === 'committed') return `${undos}${kind === 'no-fault' ? 'Commits' : 'Goes on, and commits'}${left}.`;
  return `${undos}Ends ${outcome}${left}.`;
}

/** What stays in the world that the run's ending does not account for. */
export function exposureOf({ outcome, effects, leftovers }: Trace): string[] {
  const left = leftovers.map(({ path }) => path);
  return outcome === 'committed' ? left : [...new Set([...effects, ...left])];
}

export function adviceFor({ outcome, leftovers }: Trace): string {
  if (outcome === 'waiting')
    return 'Find out what the step did, then retry it, skip it or record the result with "saga resolve".';
  if (outcome === 'needs-attention')
    return 'Mend the cause, then run "saga resume"; or undo by hand and record it with "saga resolve".';
  return leftovers.length > 0 ? 'Deal with the listed leftovers outside the saga.' : 'None.';
}
