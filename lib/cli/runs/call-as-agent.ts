import { serveAgent } from '../../agent/outside/serve';
import { OutsideAgent } from '../../client/outside-agent';
import type { CallResult } from '../../contract/outside-agent';
import type { Run } from '../../runtime/core/run';
import { type Backend, locateRun } from '../../runtime/operate/backend';
import { checkStepFlags, jsonArgument } from '../inputs';
import type { ActOptions } from '../options';
import { Exit, type Output, plainText } from '../output';
import { actorOn, openBackendNotFollowing, waitMsIn } from './backends';
import { printRun } from './print-run';

type AgentFlags = ActOptions & { readonly step?: string };

async function agentOf(id: string, options: AgentFlags, output: Output): Promise<[OutsideAgent, Backend, Run]> {
  // On a stack it is the agent that waits, and only for its own call.
  const backend = await openBackendNotFollowing(options, output);
  const run = await locateRun(backend, id, options.saga);
  checkStepFlags(run.manifest, options);
  const actor = await actorOn(backend, options);
  const settings = { step: options.step, timeoutMs: options.stack === undefined ? 0 : waitMsIn(options) };
  return [new OutsideAgent((message) => serveAgent(backend, run, message, actor), id, settings), backend, run];
}

function callWords({ id, tool, path = tool, status, output, error, message, effect }: CallResult): string {
  const details = [output !== undefined && JSON.stringify(output).slice(0, 2000), error, message, effect];
  return plainText([`The call ${path}, with the id ${id}, is ${status}.`, ...details.filter(Boolean)].join(' '));
}

export async function callTool(
  id: string,
  tool: string,
  options: AgentFlags & { input?: string; id?: string },
  output: Output,
): Promise<void> {
  const args = await jsonArgument('--input', options.input ?? '{}');
  const [agent, backend, run] = await agentOf(id, options, output);
  const call = await agent.call(tool, args, { id: options.id });
  await printRun(backend, run, output, { where: options, extra: { fields: { call }, words: callWords(call) } });
  output.exitCode = call.status === 'done' ? Exit.ok : Exit.notPassed;
}

export async function answerAsAgent(
  id: string,
  options: AgentFlags & { output?: string },
  output: Output,
): Promise<void> {
  const answer = await jsonArgument('--output', options.output ?? 'null');
  const [agent, backend, run] = await agentOf(id, options, output);
  await agent.answer(answer);
  await printRun(backend, run, output, { where: options, wanted: ['committed'] });
}
