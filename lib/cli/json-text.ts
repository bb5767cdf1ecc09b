import type { Json } from '../contract/data/json';
import { Errors, messageOf, SagaError } from '../contract/errors';
import { exactNumber, parseOutsideJson } from '../runtime/core/outside-json';
import { MAX_DEPTH } from '../spec/limits';
import { numberProblem } from '../spec/text/numbers';

/** In text that is known to be JSON: a string, with its colon if it is a key; a number; a bracket. */
const TOKEN = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|(-?\d[\d.eE+-]*)|[[\]{}]/g;

/** What other languages allow, and people take for JSON. */
const NEAR_JSON: readonly (readonly [RegExp, string])[] = [
  [/^```/m, 'Remove the fence of the Markdown block'],
  [/\/[/*]/, 'JSON has no comments: remove the one'],
  [/NaN|Infinity/, 'JSON has no such number: write null or text for the one'],
  [/,(?=\s*[\]}])/, 'Remove the comma'],
];
const STRING = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"?/g;

function nearJsonFix(text: string): string | undefined {
  const outsideStrings = text.replace(STRING, (string) => '"'.repeat(string.length));
  const [pattern, fix] = NEAR_JSON.find(([each]) => each.test(outsideStrings)) ?? [];
  return pattern && `${fix} at ${placeOf(text, outsideStrings.search(pattern))}.`;
}

function placeOf(text: string, offset: number): string {
  const lines = text.slice(0, offset).split(/\r\n?|\n/);
  return `line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1}`;
}

/** The first thing that parsing changes or drops without a word. */
function firstLoss(text: string): { offset: number; problem: string } | undefined {
  const open: Set<string>[] = [];
  for (const { 0: token, 1: quoted, 2: colon, 3: number, index: offset } of text.matchAll(TOKEN)) {
    let problem: string | undefined;
    if (number) problem = typeof exactNumber(number) === 'string' ? undefined : numberProblem(number, Number(number));
    else if (quoted && colon) {
      const key: string = JSON.parse(quoted);
      if (open.at(-1)?.has(key)) problem = `The key ${quoted.slice(0, 80)} is there twice. Keep one.`;
      open.at(-1)?.add(key);
    } else if (token === ']' || token === '}') open.pop();
    else if (!quoted && open.push(new Set()) > MAX_DEPTH)
      problem = `It nests more than ${MAX_DEPTH} levels deep. Flatten it.`;
    if (problem) return { offset, problem };
  }
  return undefined;
}

function syntaxProblem(text: string, error: unknown): string {
  if (text.trim() === '') return 'It is empty';
  const cause = messageOf(error).replace(
    /(?: in JSON)? at position (\d+).*/,
    (_all, offset: string) => ` at ${placeOf(text, Number(offset))}`,
  );
  return cause.replace(/\s+/g, ' ');
}

/** JSON that means exactly what it says, or a refusal that begins with `subject`. */
export function parseJsonText(text: string, subject: string, fix = 'Mend the file.'): Json {
  try {
    JSON.parse(text);
  } catch (error) {
    throw new SagaError(
      Errors.invalidInput,
      `${subject} is not JSON: ${syntaxProblem(text, error)}. ${nearJsonFix(text) ?? fix}`,
    );
  }
  const loss = firstLoss(text);
  if (loss) throw new SagaError(Errors.invalidInput, `${subject}, ${placeOf(text, loss.offset)}: ${loss.problem}`);
  return parseOutsideJson(text);
}
