import type { Json } from '../../contract/data/json';
import { secretsIn } from '../../contract/data/mask';
import { Errors, messageOf } from '../../contract/errors';
import { stepOf } from '../../contract/manifest/lookup';
import type { ActionStep, Template } from '../../contract/manifest/manifest';
import { parsePath } from '../../contract/manifest/paths';
import type { AttemptResult, Begin } from '../../ledger/facts';
import type { Bindings } from '../core/expressions';
import { clip } from '../core/failures';
import type { Run } from '../core/run';
import { Variables } from '../values/variables';
import { resultOfOutput } from './results';

function unusable(error: string, message: string): AttemptResult {
  return { outcome: 'rejected', error, message: clip(message) };
}

/** Whoever gives one of these may mean "none", but a guess either way could end the run falsely. */
const UNCLEAR = ['false', '0', '""', '[]'];
/** A mapping whose every field came to nothing. */
const UNCLEAR_WHEN_MAPPED = [...UNCLEAR, '{}'];

function answerIn({ output, error, message = '' }: AttemptResult, unclear: readonly string[]): AttemptResult {
  if (error) return unusable(error, message);
  if (!unclear.includes(JSON.stringify(output))) return { outcome: 'done', output };
  const fix = "A find gives the step's output, or null when there is none; its `output` can map the answer.";
  return unusable(Errors.invalidOutput, `The answer was ${JSON.stringify(output)}. ${fix}`);
}

/** The answer itself is not kept, so a sensitive value that its mapping copied or quoted is named beside the copy. */
function withSecrets(result: AttemptResult, answer: Json | undefined, sensitive: readonly string[]): AttemptResult {
  const text = JSON.stringify(result);
  const copied = secretsIn(answer, sensitive).filter((secret) => text.includes(JSON.stringify(secret).slice(1, -1)));
  return copied.length > 0 ? { ...result, copied: { [sensitive[0] as string]: [...new Set(copied)] } } : result;
}

async function mappedBy(template: Template, variables: Variables, local: Bindings): Promise<AttemptResult> {
  try {
    return answerIn(resultOfOutput(await variables.evaluate(template, local)), UNCLEAR_WHEN_MAPPED);
  } catch (error) {
    if ((error as Error).name !== Errors.expressionFailed) throw error;
    return unusable(Errors.expressionFailed, messageOf(error));
  }
}

/** What a call's output proves. That of a `find` is recorded as its `output` maps it, so the fact is the answer itself. */
export async function resultOfReply(
  run: Run,
  { path, phase, key }: Pick<Begin, 'path' | 'phase' | 'key'>,
  reply: unknown,
): Promise<AttemptResult> {
  const result = resultOfOutput(reply);
  if (phase !== 'find') return result;
  const { id, indices } = parsePath(path);
  const step = stepOf<ActionStep>(run.manifest, id);
  const { output = null, error } = result;
  if (!step.find?.output || error || output === null) return answerIn(result, UNCLEAR);
  const mapped = await mappedBy(step.find.output, Variables.ofFind(run, step, indices), { key, output });
  return withSecrets(mapped, output, run.manifest.sensitive);
}
