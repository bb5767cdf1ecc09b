import { decide } from '../../lib/runtime/operate/decisions';
import { resolve } from '../../lib/runtime/operate/resolve';

export const LAST = '{ id: last, do: look, readOnly: true, rejects: [Declined] }';
export const DECLINED = { 'look last': ['Declined'] };

export const failing = (name, more = {}) => Object.assign(new Error(`A scripted ${name}`), { name }, more);

/** A call that takes effect, and loses its reply. */
export function lost(land) {
  land();
  throw failing('Lost');
}

/** A call that fails at once, while its request goes on and lands after `ms`. Time is not skipped for its sake. */
export const landsAfter = (trial, ms) => (land) => {
  trial.clock.at(trial.clock.now() + ms, land, true);
  throw failing('GatewayTimeout');
};

/** Lets every request that is still on its way land. */
export async function onceAllLanded(trial, report) {
  trial.clock.skipTo(trial.clock.now() + 3_600_000);
  await trial.clock.run();
  return ending(trial, report);
}

export const answer = (trial, path, choice) => trial.act((run, who) => decide(run, { path, choice }, who));
export const resolved = (trial, request) => trial.act((run, who) => resolve(run, request, who));
export const callsOf = (trial, call) => trial.log.filter((entry) => entry.call === call);
export const transitionsOf = ({ deployment }) =>
  deployment.executions.reduce((sum, { data }) => sum + data.transitions, 0);

/** What a run says of itself, beside what is really there. */
export const ending = (trial, { outcome, leftovers }) => ({
  outcome,
  listed: leftovers.map(({ path }) => path),
  live: trial.effects,
});
export const CLEAN = { outcome: 'rolled-back', listed: [], live: [] };
