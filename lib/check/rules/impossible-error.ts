import type { Target } from '../../contract/manifest/manifest';
import { McpErrors } from '../../contract/mcp';
import { actionSpec, effectfulsOf, followUpSpecs, targetKindOf } from '../../spec/calls';
import type { ActionSpec } from '../../spec/schema';
import type { Path } from '../../spec/text/source';
import type { SagaFile } from '../../spec/tree';
import type { Finding, Rule } from '../rule';

/** Names that the runtime, Lambda or the network can give for any target. */
const OF_ANY_CALL = /^(Saga|States|Lambda|Sandbox|Runtime)\.|^(E[A-Z_]+|UND_ERR_\w+|\w*CERT\w*|Error)$/;
const WILDCARD = /^States\.ALL$|\*|^Http\.\d(xx|XX)$/;

/** Why a target can never give an error, and the fix. Code and workers can give any name. */
const OBJECTIONS: Record<Target['kind'], ((name: string, action: ActionSpec) => string | undefined) | undefined> = {
  handler: undefined,
  lambda: undefined,
  queue: undefined,
  stateMachine: undefined,
  http: (name, { http }) => {
    const isStatus = (http?.error ? /^Http\.([2-5]\d\d|NetworkError)$/ : /^Http\.([3-5]\d\d|NetworkError)$/).test(name);
    if (isStatus || (http?.error && !name.startsWith('Http.'))) return undefined;
    return `Its failures are named like Http.${/[45]\d\d/.exec(name)?.[0] ?? 409}. To name them by their body, give it "http.error".`;
  },
  mcp: (name, { mcp }) => {
    const ours: readonly string[] = Object.values(McpErrors);
    if (ours.includes(name) || /^Mcp\.Http[3-5]\d\d$/.test(name)) return undefined;
    if (mcp?.error && !/^(Mcp|Http)\./.test(name)) return undefined;
    return `Its failures are ${ours.join(', ')}, or like Mcp.Http429. To name them by their text, give it "mcp.error".`;
  },
  aws: (name) => {
    if (name.startsWith('Http.')) return 'Its failures have the names that AWS gives them, such as NoSuchKey.';
    const bare = /^(?:DynamoD[Bb]|S3|SQS|Sqs|SNS|Sns)\.(\w+)$/.exec(name)?.[1];
    return bare && `Its failures have no prefix for the service. Write ${bare}.`;
  },
};

function* judged(
  file: SagaFile,
  action: string | undefined,
  names: readonly string[] = [],
  path: Path,
): Iterable<Finding> {
  const spec = actionSpec(file, action ?? '');
  for (const [index, name] of names.entries()) {
    const objection = action === undefined || spec.callback ? undefined : OBJECTIONS[targetKindOf(spec)];
    const fix = WILDCARD.test(name)
      ? 'Names are matched whole. List each one; a rule without "errors" matches all.'
      : !OF_ANY_CALL.test(name) && objection?.(name, spec);
    const who = action === undefined ? 'No step fails' : `"${action}" never fails`;
    if (fix) yield { path: [...path, index], message: `${who} with ${name}, so this matches nothing.`, fix };
  }
}

export const impossibleError: Rule = {
  id: 'impossible-error',
  severity: 'warning',
  *find(file) {
    const lists = ['rejects', 'busy'] as const;
    yield* judged(file, undefined, file.spec.defaults?.busy, ['defaults', 'busy']);
    for (const [name, action] of Object.entries(file.spec.actions ?? {}))
      for (const list of lists) yield* judged(file, name, action?.[list], ['actions', name, list]);
    for (const { spec, path } of effectfulsOf(file)) {
      for (const list of lists) yield* judged(file, spec.do, spec[list], [...path, list]);
      for (const [key, call] of Object.entries(followUpSpecs(spec)))
        yield* judged(file, call?.do, call?.tolerates, [...path, key, 'tolerates']);
    }
    for (const { spec, path } of file.steps)
      for (const [index, { errors }] of (spec.onError ?? []).entries())
        yield* judged(file, spec.do, errors, [...path, 'onError', index, 'errors']);
  },
};
