import type { ControlEvent } from '../../contract/events';
import { indicesAt } from '../../contract/events';
import { stepOf } from '../../contract/manifest/lookup';
import type { AgentStep } from '../../contract/manifest/manifest';
import { pathOf } from '../../contract/manifest/paths';
import { gateId } from '../../ledger/fact-keys';
import type { Runtime } from '../core/ports';
import { runOf } from '../core/run';
import { waitAtGate } from '../gates/gates';
import { takeOf } from '../protocol/effects';
import { failIfSealed } from '../protocol/fences';
import { gateExpiresAtMs, passOrHandOver } from './step-gates';

/** A person's retry waits for the same turn again, at a gate of its own. */
const TURNS_OF_A_TAKE = 1_000_000;

/** The token state at which an outside agent's next turn is awaited. To all else it is a signal's gate. */
export async function listen(
  ports: Runtime,
  { at, step, turn, token }: Extract<ControlEvent, { op: 'listen' }>,
): Promise<void> {
  const run = await runOf(ports, at.run);
  const agent = stepOf<AgentStep>(run.manifest, step);
  const path = pathOf(agent, indicesAt(at));
  const state = await run.ledger.readStep(path);
  failIfSealed(state);
  const gate = gateId('signal', takeOf(state) * TURNS_OF_A_TAKE + turn);
  const expiresAtMs = await gateExpiresAtMs(run, agent.idleMs as number);
  await waitAtGate(run, { type: 'gate', kind: 'signal', path, gate, turn, expiresAtMs, quorum: 1, exclude: [] }, token);
  if (token === undefined) await passOrHandOver(run, path, gate);
}
