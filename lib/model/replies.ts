import type { ContentBlock } from '@aws-sdk/client-bedrock-runtime';
import { messageOf } from '../contract/errors';
import { parseOutsideJson } from '../runtime/core/outside-json';

/** Why a reply, or the lack of one, cannot be used. */
export interface Setback {
  readonly problem: string;
  /** Asking again would end the same way. */
  readonly isFinal: boolean;
}

export const RECORDED_REPLY_CHARS = 60_000;
/** The error of a script that has run out. */
export const NO_REPLY = 'Saga.NoReply';

const STOPS: Readonly<Record<string, Setback | undefined>> = {
  end_turn: undefined,
  tool_use: undefined,
  stop_sequence: undefined,
  max_tokens: { problem: 'The reply was cut off at the token limit (max_tokens). Be brief.', isFinal: false },
  malformed_model_output: { problem: 'The reply was malformed (malformed_model_output).', isFinal: false },
  malformed_tool_use: { problem: 'A tool call in the reply was malformed (malformed_tool_use).', isFinal: false },
  guardrail_intervened: { problem: 'A guardrail stopped the exchange (guardrail_intervened).', isFinal: true },
  content_filtered: { problem: 'A content filter stopped the reply (content_filtered).', isFinal: true },
  model_context_window_exceeded: {
    problem: "The request does not fit the model's context window (model_context_window_exceeded).",
    isFinal: true,
  },
};

/** Bedrock throws for no stop reason. One that is new to us is not taken for a whole reply. */
export function stopSetback(stopReason: string | undefined): Setback | undefined {
  if (stopReason !== undefined && Object.hasOwn(STOPS, stopReason)) return STOPS[stopReason];
  return { problem: `The reply stopped early (${stopReason ?? 'no reason given'}).`, isFinal: false };
}

const FINAL_ERRORS: Readonly<Record<string, string>> = {
  AccessDeniedException: ' Check that the account may use this model, and that the role may invoke it.',
  ResourceNotFoundException: " Check the model's id and the region.",
  ValidationException: '',
  CredentialsProviderError: '',
  UnrecognizedClientException: '',
  [NO_REPLY]: '',
};

/** A request is refused for many reasons, and only these are about the model's id. */
const REFUSALS: readonly (readonly [RegExp, string])[] = [
  [/on-demand throughput/i, ' This model needs an inference profile: write "us.", "eu." or "global." before its id.'],
  [/model identifier is invalid/i, " Check the model's id and the region."],
];

export function errorSetback(error: unknown): Setback {
  const name = String((error as Error | undefined)?.name ?? 'Error');
  const isFinal = Object.hasOwn(FINAL_ERRORS, name);
  const problem = `The model did not answer: ${name}: ${messageOf(error).slice(0, 500)}`;
  const hint = isFinal && (FINAL_ERRORS[name] || REFUSALS.find(([words]) => words.test(problem))?.[1]);
  return { problem: hint ? problem.replace(/\.?$/, '.') + hint : problem, isFinal };
}

/** Reasoning blocks may come first, so the answer is looked for and never assumed. */
export function textIn(blocks: readonly ContentBlock[]): string {
  return blocks.map((block) => block.text ?? '').join('');
}

/** A string of JSON, in which a tag is only text; a block of reasoning, closed or not; or the end of one never opened. */
const INLINE_REASONING =
  /(?:[{[,]|":)\s*"(?:[^"\\\n]|\\.)*(?="\s*[:,\]}])|<(thinking|think|reasoning)>[\s\S]*?(?:<\/\1>|$)|(<\/think(?:ing)?>)/gi;

/** Some models reason in their text, between tags. That is no part of what they say. */
export function withoutInlineReasoning(text: string): string {
  let [said, from] = ['', 0];
  for (const { 0: match, 1: tag, 2: strayEnd, index } of text.matchAll(INLINE_REASONING)) {
    if (!tag && !strayEnd) continue;
    said = strayEnd ? '' : said + text.slice(from, index);
    from = index + match.length;
  }
  return said + text.slice(from);
}

/** The outermost `{...}` spans, whatever braces their strings hold. */
function objectsIn(text: string): string[] {
  const spans: [start: number, end: number][] = [];
  const open: number[] = [];
  for (const { 0: token, index } of text.matchAll(/"(?:[^"\\\n]|\\.)*"|[{}]/g)) {
    if (token === '{') open.push(index);
    const start = token === '}' ? open.pop() : undefined;
    if (start === undefined) continue;
    while ((spans.at(-1)?.[0] ?? -1) > start) spans.pop();
    spans.push([start, index + 1]);
  }
  return spans.map(([start, end]) => text.slice(start, end));
}

/** Each JSON value in a reply, bare, fenced or amid prose. The likeliest answer comes first: a model's last word. */
export function jsonValuesIn(text: string): unknown[] {
  const fenced = [...text.matchAll(/```(?:json)?([\s\S]*?)```/gi)].map((match) => (match[1] as string).trim());
  const widest = text.slice(text.indexOf('{'), text.lastIndexOf('}') + 1);
  const candidates = new Set([text.trim(), ...fenced.reverse(), widest, ...objectsIn(text).reverse()]);
  return [...candidates].flatMap((candidate) => {
    try {
      return [parseOutsideJson(candidate)];
    } catch {
      return [];
    }
  });
}
