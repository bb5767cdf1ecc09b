import { canonicalJson, isObject, type Json, type JsonObject } from '../../contract/data/json';
import { digest } from '../../contract/data/keys';
import { mask, secretsIn } from '../../contract/data/mask';
import { Errors, messageOf, SagaError } from '../../contract/errors';
import type { Cursor, OpenEvent, StartEnvelope } from '../../contract/events';
import { MAX_KEY_CHARS } from '../../contract/limits';
import type { Manifest } from '../../contract/manifest/manifest';
import { openingVars } from '../../contract/manifest/vars';
import { FactKeys } from '../../ledger/fact-keys';
import type { Fact, Opening } from '../../ledger/facts';
import { latestRound } from '../../ledger/fold';
import { loadManifest, saveManifest } from '../../ledger/manifests';
import { claims, runIndex, startRefusals } from '../../ledger/worklist';
import { carry, Known } from '../core/cursor';
import { evaluate } from '../core/expressions';
import { clip } from '../core/failures';
import type { Runtime } from '../core/ports';
import { ledgerOf, refOf } from '../core/run';
import { schemaProblems } from '../core/schemas';
import { admitFaults } from '../core/stack-faults';
import { openRun } from '../protocol/transitions/rounds';

const CLAIM_SECONDS = 86_400;

export function unwrapStart(started: Json): StartEnvelope {
  const isEnvelope = isObject(started) && isObject(started.$saga) && 'input' in started;
  return isEnvelope ? (started as unknown as StartEnvelope) : { $saga: {}, input: started };
}

/** Checks an input, and gives the id of the run that it starts. */
export async function runIdFor(
  manifest: Manifest,
  input: Json,
  vars: JsonObject,
  executionName: string,
): Promise<string> {
  const problems = schemaProblems(manifest.input, input);
  if (problems.length > 0)
    throw new SagaError(Errors.invalidInput, clip(`The input does not fit its schema. ${problems.join(' ')}`));
  if (!manifest.key) return executionName;
  const key = await evaluate(manifest.key.value, { input, vars }).catch((error) => {
    throw new SagaError(Errors.invalidInput, clip(`The business key ${messageOf(error)}`));
  });
  const id = typeof key === 'number' || typeof key === 'string' ? String(key) : '';
  const length = [...id].length;
  if (length > 0 && length <= MAX_KEY_CHARS) return id;
  const got = length > 0 ? `${length} characters` : (JSON.stringify(key)?.slice(0, 80) ?? 'no value');
  const message = `The business key ${manifest.key.value} must give a text of 1 to ${MAX_KEY_CHARS} characters, and gave ${got}.`;
  throw new SagaError(Errors.invalidInput, message);
}

function claimExpiry(ports: Runtime): number {
  return Math.ceil(ports.now() / 1000) + CLAIM_SECONDS;
}

/** Validates the input, claims the business key and records the execution that owns the run. */
export async function open(ports: Runtime, event: OpenEvent): Promise<Cursor> {
  try {
    return await openOrRefuse(ports, event);
  } catch (error) {
    const { $saga: request, input } = unwrapStart(event.input);
    const { name } = error as Error;
    if (!request.claim || (name !== Errors.invalidInput && name !== Errors.keyConflict)) throw error;
    const { sensitive } = ports.deployed;
    await startRefusals(ports.store, ports.scope).put({
      execution: event.execution.name,
      error: name,
      message: mask(messageOf(error), sensitive, secretsIn(input, sensitive)),
      expiresAt: claimExpiry(ports),
    });
    throw error;
  }
}

async function openOrRefuse(ports: Runtime, event: OpenEvent): Promise<Cursor> {
  const { store, scope, deployed } = ports;
  const { execution } = event;
  await saveManifest(store, scope, deployed);
  const manifest = await loadManifest(store, scope, event.manifest);
  const { $saga: request, input } = unwrapStart(event.input);
  const vars = openingVars(manifest, ports.vars);
  const id = await runIdFor(manifest, input, vars, execution.name);
  const faults = admitFaults(ports, manifest, request.faults);
  const inputHash = digest(canonicalJson(input));

  const ledger = ledgerOf(ports, id, manifest.sensitive);
  let opening: Fact<Opening> | undefined = await ledger.get<Opening>(FactKeys.opening);
  if (!opening) {
    opening = await openRun(ports, ledger, id, {
      saga: manifest.saga,
      manifest: manifest.hash,
      input,
      inputHash,
      vars,
      execution: execution.id,
      executionStartTime: execution.startTime,
      correlationId: String(request.correlationId ?? execution.name).slice(0, MAX_KEY_CHARS),
      requestedBy: request.requestedBy === undefined ? undefined : String(request.requestedBy).slice(0, MAX_KEY_CHARS),
      ...(faults && { faults }),
      deadlineAtMs: manifest.deadlineMs === undefined ? null : ports.now() + manifest.deadlineMs,
    });
  }

  // An execution's name is free again after 90 days, so its id alone does not prove ownership.
  const isDuplicate = opening.execution !== execution.id || opening.executionStartTime !== execution.startTime;
  if (isDuplicate && opening.inputHash !== inputHash) {
    throw new SagaError(Errors.keyConflict, `Run ${JSON.stringify(id)} exists with another input. Use another key.`);
  }
  if (request.claim)
    await claims(store, scope).put({ execution: execution.name, run: id, isDuplicate, expiresAt: claimExpiry(ports) });
  if (isDuplicate) {
    const outcome = latestRound(await ledger.read(FactKeys.rounds)).closing?.outcome ?? 'still open';
    throw new SagaError(
      Errors.duplicate,
      `Run ${JSON.stringify(id)} was started before, and is ${outcome}. Nothing ran again.`,
    );
  }
  await runIndex(store, scope).add({ run: id, openedAtMs: opening.atMs });
  ports.log({ event: 'opened', run: id, correlationId: opening.correlationId, execution: execution.id });
  const at: Cursor = { run: refOf(id, opening), items: [], known: {} };
  return carry(ledger, carry(ledger, at, Known.vars, opening.vars), Known.input, input);
}
