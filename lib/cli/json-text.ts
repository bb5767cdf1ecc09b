import { printParseErrorCode, visit } from 'jsonc-parser';
import type { Json } from '../contract/data/json';
import { Errors, SagaError } from '../contract/errors';
import { MAX_DEPTH } from '../contract/limits';
import { exactNumber, parseOutsideJson } from '../runtime/core/outside-json';
import { numberProblem } from '../spec/text/numbers';

/** What other languages allow, and people take for JSON: the token, the cause and the fix. */
const NEAR_JSON: readonly (readonly [RegExp, string, string])[] = [
  [/^```/, 'It has the fence of a Markdown block', 'Remove the fence.'],
  [/^\/[/*]/, 'JSON has no comments, and there is one', 'Remove it.'],
  [/^(NaN|-?Infinity)/, 'JSON has no such number as the one', 'Write null, or text.'],
  [/^['‘’“”]/, 'JSON takes only straight double quotes, and there is another', 'Write " in its place.'],
  [/^[\w$]+\s*:/, 'A key has no quotes', 'Put it in double quotes.'],
];

/** The parser gives the place of the text, and not of the fault in it. */
const IN_TEXT = ['InvalidEscapeCharacter', 'InvalidUnicode', 'InvalidCharacter'];

function placeOf(line: number, column: number): string {
  return `line ${line + 1}, column ${column + 1}`;
}

/** `CloseBraceExpected` as "Close brace expected". */
function inWords(code: string): string {
  if (IN_TEXT.includes(code)) return 'A backslash, a tab or a line break is not escaped in the text that starts';
  return code.replace(/(?<=.)[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);
}

/** JSON that means exactly what it says, or a refusal that begins with `subject`. */
export function parseJsonText(text: string, subject: string, fix = 'Mend the file.'): Json {
  const refuse = (message: string): never => {
    throw new SagaError(Errors.invalidInput, `${subject}${message}`);
  };
  const refuseLoss = (line: number, column: number, problem: string | undefined): void => {
    if (problem) refuse(`, ${placeOf(line, column)}: ${problem}`);
  };
  if (text.trim() === '') refuse(` is not JSON: It is empty. ${fix}`);

  const keysByLevel: Set<string>[] = [];
  const enter = (_offset: number, _length: number, line: number, column: number): void => {
    if (keysByLevel.push(new Set()) > MAX_DEPTH)
      refuseLoss(line, column, `It nests more than ${MAX_DEPTH} levels deep. Flatten it.`);
  };
  let comma: { offset: number; place: string } | undefined;
  visit(
    text,
    {
      onObjectBegin: enter,
      onArrayBegin: enter,
      onObjectEnd: () => keysByLevel.pop(),
      onArrayEnd: () => keysByLevel.pop(),
      onObjectProperty(key, _offset, _length, line, column) {
        if (keysByLevel.at(-1)?.has(key))
          refuseLoss(line, column, `The key ${JSON.stringify(key).slice(0, 80)} is there twice. Keep one.`);
        keysByLevel.at(-1)?.add(key);
      },
      onLiteralValue(value, offset, length, line, column) {
        const written = text.slice(offset, offset + length);
        if (typeof value === 'number' && typeof exactNumber(written) === 'number')
          refuseLoss(line, column, numberProblem(written, value));
      },
      onSeparator(character, offset, _length, line, column) {
        comma = character === ',' ? { offset, place: placeOf(line, column) } : undefined;
      },
      onError(code, offset, _length, line, column) {
        const [, cause = inWords(printParseErrorCode(code)), nearFix = fix] =
          NEAR_JSON.find(([token]) => token.test(text.slice(offset))) ?? [];
        const isTrailing = comma && /^,\s*[\]}]$/.test(text.slice(comma.offset, offset + 1));
        const mend = isTrailing ? `Remove the comma at ${comma?.place}.` : nearFix;
        refuse(` is not JSON: ${cause} at ${placeOf(line, column)}. ${mend}`);
      },
    },
    { disallowComments: true },
  );
  return parseOutsideJson(text);
}
