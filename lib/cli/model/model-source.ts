import { parse } from 'yaml';
import { isObject } from '../../contract/data/json';
import { messageOf, misuse } from '../../contract/errors';
import { agentsOf, askingAgentsOf, findStep, isOutsideAgent } from '../../contract/manifest/lookup';
import type { Manifest } from '../../contract/manifest/manifest';
import { PLAN_PATH, parsePath } from '../../contract/manifest/paths';
import type { Converse } from '../../model/converse';
import type { Script } from '../../model/scripted';
import { converseFrom, type ModelSource } from '../../model/source';
import { suggest } from '../../spec/diagnostic';
import { readText } from '../../spec/text/read-text';
import type { Output } from '../output';

export interface ModelOptions {
  readonly bedrock?: boolean;
  readonly script?: string;
}

export function readScript(file: string): Script {
  const text = readText(file);
  let script: unknown;
  try {
    script = parse(text);
  } catch (error) {
    throw misuse(`${file} is not YAML or JSON: ${messageOf(error)}`);
  }
  const isList = (replies: unknown): boolean =>
    Array.isArray(replies) && replies.every((reply) => reply !== null && ['string', 'object'].includes(typeof reply));
  if (isObject(script) && Object.values(script).every(isList)) return script as Script;
  throw misuse(`${file} must list replies by who gives them, such as "help: [{ tool: credit, input: {} }, Done]".`);
}

export function modelSourceIn({ bedrock, script }: ModelOptions): ModelSource | undefined {
  if (script !== undefined) return { script: readScript(script) };
  return bedrock ? 'bedrock' : undefined;
}

/** A script that has no replies for `plan` leaves a rollback to the authored plan. */
export function plannerConverse(source: ModelSource | undefined): Converse | undefined {
  return typeof source === 'object' && !Object.hasOwn(source.script, PLAN_PATH) ? undefined : converseFrom(source);
}

function checkScript(manifest: Manifest, script: Script, file: string): void {
  const asked = manifest.steps.filter(
    (step) => step.kind === 'agent' || (step.kind === 'action' && step.tool?.isPlanned),
  );
  const ids = Object.keys(script).map((key) => parsePath(key).id);
  const stray = ids.find((id) => id !== PLAN_PATH && !asked.some((step) => step === findStep(manifest, id)));
  if (stray !== undefined) {
    const hint = suggest(stray, [PLAN_PATH, ...asked.map(({ id }) => id)]);
    throw misuse(`${file} has replies for "${stray}", which asks no model. ${hint}`);
  }
  const silent = agentsOf(manifest).find((agent) => !isOutsideAgent(agent) && !ids.includes(agent.id));
  if (silent) throw misuse(`${file} has no replies for the agent "${silent.id}". List them under "${silent.id}:".`);
}

/** Refuses, before anything runs, a local run that would reach an agent and have no model. Says where replies come from. */
export function checkModelFlags(manifest: Manifest, options: ModelOptions, output: Output): void {
  const source = modelSourceIn(options);
  const [agent] = askingAgentsOf(manifest);
  if (agent && !source) {
    throw misuse(
      `The step "${agent.id}" is an agent, and needs a model. Add --bedrock, or --script FILE for scripted replies.`,
    );
  }
  if (typeof source === 'object') {
    checkScript(manifest, source.script, options.script as string);
    output.note(`The model's replies are scripted, from ${options.script}. No model is asked.`);
  }
  if (manifest.planner && !plannerConverse(source)) {
    output.note('Without --bedrock no model is asked, and a rollback uses the authored plan.');
  }
}
