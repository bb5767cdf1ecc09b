import { parse } from 'yaml';
import { scriptedConverse } from '../../lib/model/scripted';
import { Trial } from '../support/trial';

export const MAKE = '{ do: make, undo: unmake, rejects: [Declined] }';
export const SEND = '{ do: send, irreversible: It was read }';
export const LOOK = '{ do: look, readOnly: true }';

export const call = (tool, input = {}) => ({ tool, input });

/** A saga with the agent `help` and then the read-only step `last`. */
export function agentSaga({ tools = [MAKE, SEND, LOOK], agent = '', step = '', top = '', risk = 'low' } = {}) {
  const fields = (yaml) => parse(`{ ${yaml} }`);
  const settings = {
    model: 'test-model',
    goal: 'Settle it',
    tools: tools.map((tool) => parse(tool)),
    ...fields(agent),
  };
  const steps = [
    { id: 'help', agent: settings, ...fields(step) },
    { id: 'last', do: 'look', readOnly: true, rejects: ['Declined'] },
  ];
  return JSON.stringify({ risk, output: { answer: '{% $steps.help %}' }, steps, ...fields(top) });
}

/** A trial whose model gives these replies. `yaml` is a whole saga, or the parts for `agentSaga`. */
export function desk(yaml, replies, options = {}) {
  const converse = scriptedConverse(replies);
  const trial = new Trial(typeof yaml === 'string' ? yaml : agentSaga(yaml), { converse, ...options });
  const { requests } = converse;
  /** What a request told the model of the calls before it. */
  const results = (number = -1) =>
    requests
      .at(number)
      .messages.at(-1)
      .content.map(({ toolResult }) => JSON.parse(toolResult.content[0].text));
  return Object.assign(trial, { requests, results });
}

/** What Bedrock would refuse in a request. */
export function flawsIn({ messages }) {
  const ids = messages.flatMap(({ content }) => content.flatMap((block) => block.toolUse?.toolUseId ?? []));
  return messages.flatMap(({ role, content }, at) => {
    const uses = content.flatMap((block) => block.toolUse ?? []);
    const answered = messages[at + 1]?.content.flatMap((block) => block.toolResult?.toolUseId ?? []) ?? [];
    const checks = {
      'roles do not alternate': role !== (at % 2 === 0 ? 'user' : 'assistant'),
      'empty message': content.length === 0 || content.some((block) => block.text?.trim() === ''),
      'bad name': uses.some(({ name, toolUseId }) => ![name, toolUseId].every((each) => /^[\w-]{1,64}$/.test(each))),
      'input is no object': uses.some(({ input }) => typeof input !== 'object' || Array.isArray(input)),
      'results do not match': uses.map((use) => use.toolUseId).join() !== answered.join(),
      'repeated id': new Set(ids).size < ids.length,
      'ends with the assistant': at === messages.length - 1 && role !== 'user',
    };
    return Object.keys(checks).filter((flaw) => checks[flaw]);
  });
}
