import type { ConverseCommandInput } from '@aws-sdk/client-bedrock-runtime';
import { isObject } from '../contract/data/json';
import { digest } from '../contract/data/keys';
import type { ModelCall } from '../ledger/model-facts';
import { callModel } from './call-model';
import { type Converse, type ConverseReply, firstRequest, type ModelChoice, type Occasion } from './converse';
import { asData, type Prompt } from './prompts';
import {
  errorSetback,
  jsonValuesIn,
  RECORDED_REPLY_CHARS,
  stopSetback,
  textIn,
  withoutInlineReasoning,
} from './replies';

export type Validation<T> = { readonly value: T } | { readonly problems: readonly string[] };

export type CallRecord = Omit<ModelCall, 'type' | 'topic'>;
export type CallStart = Pick<CallRecord, 'number' | 'model' | 'promptVersion' | 'inputHash'>;

export interface Question<T> extends ModelChoice {
  readonly converse: Converse;
  readonly occasion?: Omit<Occasion, 'number'>;
  readonly prompt: Prompt;
  readonly repairs: number;
  /** For all the calls together. */
  readonly timeoutMs: number;
  /** Spend a repair on asking again after throttling or a server error. @default false */
  readonly isPatient?: boolean;
  /** A JSON object with one of these fields is meant as the answer, however short it is. */
  readonly answerFields?: readonly string[];
  validate(reply: unknown): Validation<T>;
  record(call: CallRecord): Promise<void>;
  /** Takes a call's number before it is made. If another invocation has it: what that one recorded, or `lost`. */
  claim?(call: CallStart): Promise<CallRecord | 'lost' | undefined>;
}

const TOLD_PROBLEMS = 30;
const TOLD_PROBLEM_CHARS = 1000;

/** Validates a reply's text. Of several JSON values in it, the answer is the last with an answer's field, or the longest. */
export function judgeReply<T>(
  text: string,
  { validate, answerFields = [] }: Pick<Question<T>, 'validate' | 'answerFields'>,
): Validation<T> {
  const values = jsonValuesIn(withoutInlineReasoning(text));
  const meant = values.find((value) => isObject(value) && answerFields.some((field) => Object.hasOwn(value, field)));
  if (meant) return validate(meant);
  if (values.length === 0) return { problems: ['The reply holds no JSON object.'] };
  const [likeliest] = values;
  const keysOf = (value: unknown): string => Object.keys(value ?? {}).join();
  const longest = values.reduce((a, b) => (JSON.stringify(b).length > JSON.stringify(a).length ? b : a));
  // A corrected answer replaces its draft, though it be shorter.
  return validate(keysOf(longest) === keysOf(likeliest) ? likeliest : longest);
}

type Exchange = Pick<CallRecord, 'reply' | 'stopReason' | 'inputTokens' | 'outputTokens' | 'problems' | 'isFinal'>;

function exchangeOf({ output, stopReason, usage }: ConverseReply): Exchange {
  const blocks = output?.message?.content ?? [];
  const call = blocks.find((block) => block.toolUse)?.toolUse;
  const setback = stopSetback(stopReason);
  return {
    reply: call ? JSON.stringify(call.input ?? null) : textIn(blocks),
    stopReason,
    inputTokens: usage?.inputTokens,
    outputTokens: usage?.outputTokens,
    problems: setback ? [setback.problem] : [],
    isFinal: setback?.isFinal || undefined,
  };
}

async function send<T>(
  question: Question<T>,
  request: ConverseCommandInput,
  number: number,
  leftMs: number,
): Promise<Exchange> {
  const occasion = question.occasion && { ...question.occasion, number };
  try {
    return exchangeOf(await callModel(question.converse, request, leftMs, occasion));
  } catch (error) {
    const { problem, isFinal } = errorSetback(error);
    return { problems: [problem], isFinal: isFinal || !question.isPatient || undefined };
  }
}

function told(problems: readonly string[]): string[] {
  return problems.slice(0, TOLD_PROBLEMS).map((problem) => problem.slice(0, TOLD_PROBLEM_CHARS));
}

const LOST: Exchange = { problems: ['A call of the model was interrupted before its reply was recorded.'] };

/** Asks, validates, and asks again with the problems. Never throws for the model's sake: an outage is a problem too. */
export async function ask<T>(question: Question<T>): Promise<Validation<T>> {
  const { prompt } = question;
  const model = question.converse.recordedAs ?? question.model;
  const endsAtMs = performance.now() + question.timeoutMs;
  const { messages, ...settings } = firstRequest(question, prompt);
  for (let number = 1; ; number++) {
    const request = { ...settings, messages: [...messages] };
    const inputHash = digest(JSON.stringify([request.system, messages]));
    const call = { number, model, promptVersion: prompt.version, inputHash };
    const earlier = await question.claim?.(call);
    const exchange =
      earlier === 'lost' ? LOST : (earlier ?? (await send(question, request, number, endsAtMs - performance.now())));
    const { reply } = exchange;
    const result = exchange.problems.length > 0 ? { problems: exchange.problems } : judgeReply(reply ?? '', question);
    const problems = 'problems' in result ? told(result.problems) : [];
    if (!earlier)
      await question.record({ ...call, ...exchange, reply: reply?.slice(0, RECORDED_REPLY_CHARS), problems });
    if ('value' in result) return result;
    if (exchange.isFinal || number > question.repairs || performance.now() >= endsAtMs)
      return { problems: result.problems };
    if (reply === undefined) continue;
    // The reply goes back as text, so that the request is valid whatever tool the model may have named.
    const repair = `That reply is not valid:\n<problems>\n${asData(problems)}\n</problems>\nGive your whole answer again, with these mended.`;
    messages.push(
      {
        role: 'assistant',
        content: [{ text: withoutInlineReasoning(reply).slice(0, RECORDED_REPLY_CHARS).trim() || '(empty)' }],
      },
      { role: 'user', content: [{ text: repair }] },
    );
  }
}
