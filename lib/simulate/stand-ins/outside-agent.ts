import { receive } from '../../agent/outside/door';
import { isObject, toJson } from '../../contract/data/json';
import { Errors } from '../../contract/errors';
import { stepOf } from '../../contract/manifest/lookup';
import type { AgentStep } from '../../contract/manifest/manifest';
import { parsePath } from '../../contract/manifest/paths';
import type { AgentMessage } from '../../contract/outside-agent';
import type { GateOpened } from '../../ledger/facts';
import { repliesFor } from '../../model/scripted';
import type { Run } from '../../runtime/core/run';
import { readRequests } from '../../runtime/values/agent-calls';
import type { Stage } from '../stage';
import { callOfEachTool } from './agent';
import { OPERATOR } from './operator';

type Sent = Exclude<AgentMessage, { op: 'status' }>;
type Scripting = Pick<Stage['setup'], 'script' | 'stubs'>;

/** The script's calls and its answer, or else one call of each tool and then an answer. */
async function messagesOf({ script, stubs }: Scripting, run: Run, path: string): Promise<Sent[]> {
  const agent = stepOf<AgentStep>(run.manifest, parsePath(path).id);
  const replies = toJson(repliesFor(script, path)?.flat() ?? (await callOfEachTool(run, agent))) as unknown[];
  const about = { run: run.ref.id, step: path };
  const calls = replies.flatMap((reply, at): Sent[] =>
    isObject(reply) && typeof reply.tool === 'string'
      ? [{ ...about, op: 'call', id: `${path}/${at}`, tool: reply.tool, args: reply.input ?? {} }]
      : [],
  );
  const answer = replies.findLast((reply) => !isObject(reply) || !('tool' in reply || 'error' in reply));
  return [
    ...calls.slice(0, agent.maxTurns),
    { ...about, op: 'answer', output: toJson(answer ?? stubs.answer(path, agent)) },
  ];
}

/** Sends an outside agent's next message, once. If the run refuses it, the run goes on waiting. */
export async function takePlainTurn(scripting: Scripting, run: Run, { path, turn = 1 }: GateOpened): Promise<void> {
  const messages = await messagesOf(scripting, run, path);
  await receive(run, messages[Math.min(turn, messages.length) - 1] as Sent, OPERATOR).catch((error: Error) => {
    if (error.name !== Errors.refused) throw error;
  });
}

/** Sends an outside agent's next message as a nervous one would: twice at once, and with the one before it again. */
export async function takeTurnFromOutside(stage: Stage, run: Run, { path, turn = 1 }: GateOpened): Promise<void> {
  const messages = await messagesOf(stage.setup, run, path);
  const at = Math.min(turn, messages.length) - 1;
  const sent = [...messages.slice(Math.max(0, at - 1), at + 1), messages[at] as Sent];
  await Promise.all(sent.map((message) => receive(run, message, OPERATOR)));
  const ids = (await readRequests(run, path)).flatMap(({ call }) => call?.id ?? []);
  if (new Set(ids).size < ids.length) stage.trace.breach('G4', `A call to ${path} was sent twice, and taken for two.`);
}
