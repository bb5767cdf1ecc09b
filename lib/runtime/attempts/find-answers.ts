import type { Json } from '../../contract/data/json';
import { Errors, messageOf } from '../../contract/errors';
import { stepOf } from '../../contract/manifest/lookup';
import type { ActionStep } from '../../contract/manifest/manifest';
import { parsePath } from '../../contract/manifest/paths';
import type { AttemptResult, Begin } from '../../ledger/facts';
import { clip } from '../core/failures';
import type { Run } from '../core/run';
import { Variables } from '../values/variables';
import { resultOfOutput } from './results';

function unusable(error: string, message: string): AttemptResult {
  return { outcome: 'rejected', error, message: clip(message) };
}

function answerIn({ output, error, message = '' }: AttemptResult): AttemptResult {
  if (error) return unusable(error, message);
  // Whoever returns these means "none", but a guess either way could end the run falsely.
  if (output !== false && !(Array.isArray(output) && output.length === 0)) return { outcome: 'done', output };
  const fix = "A find gives the step's output, or null when there is none; its `output` can map the answer.";
  return unusable(Errors.invalidOutput, `The answer was ${JSON.stringify(output)}. ${fix}`);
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
  if (!step.find?.output || result.error) return answerIn(result);
  const items = indices.map((index) => ({ index }));
  let mapped: Json | undefined;
  try {
    mapped = await new Variables(run, step, items).evaluate(step.find.output, { key, output: result.output });
  } catch (error) {
    if ((error as Error).name !== Errors.expressionFailed) throw error;
    return unusable(Errors.expressionFailed, messageOf(error));
  }
  return answerIn(resultOfOutput(mapped));
}
