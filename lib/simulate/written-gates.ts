import { expressionIn } from '../contract/data/expression';
import type { Json, JsonObject } from '../contract/data/json';
import { stepOf } from '../contract/manifest/lookup';
import type { ActionStep, Manifest, Step } from '../contract/manifest/manifest';
import { analysesIn } from '../spec/analyse';
import type { SagaFile } from '../spec/tree';

/** A step's gate as its own file has it. It is read from the files, so that it shows what compiling them mixed up. */
export interface WrittenGate {
  /** Of its file, and of those that include that file. */
  readonly vars: JsonObject;
  readonly approvers?: readonly string[];
  /** Present if it reads no more than `$input` and `$vars`. */
  readonly when?: Json;
}

/** The step's file, and those that include it, up to the root. */
function filesAround(manifest: Manifest, root: SagaFile, { child }: Step): SagaFile[] {
  if (child === undefined) return [root];
  const includer = stepOf(manifest, child);
  const outer = filesAround(manifest, root, includer);
  return [outer[0]?.byId.get(includer.name)?.child as SagaFile, ...outer];
}

function writtenGate(manifest: Manifest, root: SagaFile, step: ActionStep): WrittenGate {
  const files = filesAround(manifest, root, step);
  const { byId, spec } = files[0] as SagaFile;
  const agent = step.tool && byId.get(stepOf(manifest, step.loops.at(-1) as string).name)?.spec.agent;
  const { by = spec.escalation?.to, when } =
    (agent ? agent.tools.find((tool) => tool.do === step.name) : byId.get(step.name)?.spec)?.approval ?? {};
  const reads = analysesIn(when).flatMap(({ variables }) => [...variables]);
  const isPlain = !['steps', 'item', 'index', 'args', 'calls', 'key', 'run', 'random'].some((name) =>
    reads.includes(name),
  );
  return {
    vars: Object.assign({}, ...files.map((file) => file.spec.vars)),
    approvers: by === undefined ? undefined : Object.assign({}, ...files.map((file) => file.spec.approvers))[by],
    when: isPlain && expressionIn(when) !== undefined ? when : undefined,
  };
}

/** By step id. */
export function writtenGates(manifest: Manifest, root: SagaFile): Map<string, WrittenGate> {
  const gated = manifest.steps.filter(
    (step): step is ActionStep => step.kind === 'action' && step.approval !== undefined,
  );
  return new Map(gated.map((step) => [step.id, writtenGate(manifest, root, step)]));
}
