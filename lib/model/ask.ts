import type { ContentBlock, Message } from '@aws-sdk/client-bedrock-runtime';
import { messageOf } from '../contract/errors';
import { digest } from '../contract/keys';
import type { ModelCall } from '../ledger/facts';
import type { Converse, ConverseReply } from './converse';
import { asData, type Prompt } from './prompts';

export type Validation<T> = { readonly value: T } | { readonly problems: readonly string[] };

export type CallRecord = Omit<ModelCall, 'type' | 'topic'>;

export interface Question<T> {
  readonly converse: Converse;
  readonly model: string;
  readonly prompt: Prompt;
  readonly repairs: number;
  /** For all the calls together. */
  readonly timeoutMs: number;
  validate(reply: unknown): Validation<T>;
  record(call: CallRecord): Promise<void>;
}

const MAX_TOKENS = 8192;
const RECORDED_REPLY_CHARS = 60_000;
const TOLD_PROBLEMS = 30;

/** A reply's JSON, bare, fenced or amid prose. */
export function jsonIn(text: string): unknown {
  const fenced = [...text.matchAll(/```(?:json)?\s*([\s\S]*?)```/gi)].map((match) => match[1] as string).reverse();
  for (const candidate of [text, ...fenced, text.slice(text.indexOf('{'), text.lastIndexOf('}') + 1)]) {
    try {
      return JSON.parse(candidate);
    } catch {
      // The next candidate may be it.
    }
  }
  return undefined;
}

/** Reasoning blocks may come first, so the answer is looked for and never assumed. */
function answerIn(blocks: readonly ContentBlock[]): string {
  const call = blocks.find((block) => block.toolUse)?.toolUse;
  return call ? JSON.stringify(call.input) : blocks.map((block) => block.text ?? '').join('');
}

function judge<T>(question: Question<T>, { stopReason }: ConverseReply, answer: string): Validation<T> {
  if (stopReason !== 'end_turn' && stopReason !== 'tool_use' && stopReason !== 'stop_sequence') {
    return { problems: [`The reply stopped early (${stopReason}).`] };
  }
  const json = jsonIn(answer);
  return json === undefined ? { problems: ['The reply holds no JSON object.'] } : question.validate(json);
}

/** Asks, validates, and asks again with the problems. Never throws for the model's sake: an outage is a problem too. */
export async function ask<T>(question: Question<T>): Promise<Validation<T>> {
  const { model, prompt } = question;
  const signal = AbortSignal.timeout(question.timeoutMs);
  const messages: Message[] = [{ role: 'user', content: [{ text: prompt.text }] }];
  for (let number = 1; ; number++) {
    const call = { number, model, promptVersion: prompt.version, inputHash: digest(JSON.stringify(messages)) };
    let reply: ConverseReply;
    try {
      reply = await question.converse(
        { modelId: model, messages: [...messages], inferenceConfig: { maxTokens: MAX_TOKENS } },
        signal,
      );
    } catch (error) {
      const problems = [`The model did not answer: ${(error as Error).name}: ${messageOf(error)}`];
      await question.record({ ...call, problems });
      return { problems };
    }
    const answer = answerIn(reply.output?.message?.content ?? []);
    const result = judge(question, reply, answer);
    const problems = 'problems' in result ? result.problems.slice(0, TOLD_PROBLEMS) : [];
    const { inputTokens, outputTokens } = reply.usage ?? {};
    await question.record({
      ...call,
      inputTokens,
      outputTokens,
      reply: answer.slice(0, RECORDED_REPLY_CHARS),
      problems,
    });
    if ('value' in result || number > question.repairs) return result;
    // The reply goes back as text, so that the request is valid whatever tool the model may have named.
    const repair = `That reply is not valid:\n<problems>\n${asData(problems)}\n</problems>\nAnswer again, in full, with these mended.`;
    messages.push(
      { role: 'assistant', content: [{ text: answer.trim() || '(empty)' }] },
      { role: 'user', content: [{ text: repair }] },
    );
  }
}
