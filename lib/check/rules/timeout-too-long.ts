import { formatDuration } from '../../contract/data/durations';
import { MAX_ACTION_TIMEOUT_MS } from '../../contract/limits';
import { TARGET_TRAITS } from '../../contract/manifest/kinds';
import { actionSpec, effectfulsOf, followUpSpecs, longForm, targetKindOf, verifications } from '../../spec/calls';
import { durationMs } from '../../spec/duration';
import type { CallSpec } from '../../spec/schema';
import type { Path } from '../../spec/text/source';
import type { SagaFile } from '../../spec/tree';
import type { Rule } from '../rule';

/** Each action that a file calls, with the call's own settings and their place. */
function callsIn(file: SagaFile): { name: string; call: CallSpec; path: Path }[] {
  const ofSteps = effectfulsOf(file).flatMap(({ spec, path }): [CallSpec, Path][] => [
    [spec, path],
    ...Object.entries(followUpSpecs(spec)).map(([key, call = {}]): [CallSpec, Path] => [call, [...path, key]]),
  ]);
  const ofRollback = verifications(file.spec).map(({ call, path }): [CallSpec, Path] => [longForm(call), path]);
  return [...ofSteps, ...ofRollback].flatMap(([call, path]) =>
    [call.do ?? [], call.choose ?? []].flat().map((name) => ({ name, call, path })),
  );
}

export const timeoutTooLong: Rule = {
  id: 'timeout-too-long',
  severity: 'error',
  *find(file) {
    for (const { name, call, path } of callsIn(file)) {
      const action = actionSpec(file, name);
      const stated = [
        { timeout: call.timeout, path },
        { timeout: action.timeout, path: ['actions', name] },
        { timeout: file.spec.defaults?.timeout, path: ['defaults'] },
      ].find(({ timeout }) => timeout !== undefined);
      const { answersLater } = TARGET_TRAITS[targetKindOf(action)];
      if (!stated || answersLater || durationMs(stated.timeout, 0) <= MAX_ACTION_TIMEOUT_MS) continue;
      const message = `A Lambda function allows an attempt ${formatDuration(MAX_ACTION_TIMEOUT_MS)} at most. For longer work give the action a "callback", use a "queue" or "stateMachine" target, or poll with "until".`;
      yield { path: [...stated.path, 'timeout'], message };
    }
  },
};
