import { expressionIn } from '../../contract/data/expression';
import type { Json } from '../../contract/data/json';
import { TARGET_TRAITS } from '../../contract/manifest/kinds';
import { actionOf } from '../../contract/manifest/lookup';
import type { ActionStep, Call, Manifest } from '../../contract/manifest/manifest';

/** What keeps an undo's request from naming the effect that it is to undo. */
export interface Gap {
  readonly lacks: '$output' | '$undoing.key';
  /** Nothing else in the request could name it either, so even a success would prove nothing. */
  readonly isTotal: boolean;
}

const READS_OUTPUT = /\$output\b|\$undoing\.output\b/;
const READS_STEP = /\$(output|undoing)\b/;
const READS_KEY = /\$key\b/;
const READS_DATA = /\$(input|item|index|steps|run|args|calls)\b/;

function expressionsIn(value: Json | undefined): string[] {
  if (typeof value === 'object' && value !== null) return Object.values(value).flatMap(expressionsIn);
  return expressionIn(value) === undefined ? [] : [value as string];
}

function isEmpty(value: Json | undefined): boolean {
  return typeof value === 'object' && value !== null ? Object.values(value).every(isEmpty) : (value ?? '') === '';
}

/** The expressions that say what a call is about. A header's `$key` is the call's own token. */
function namingExpressions(manifest: Manifest, call: Call): string[] {
  const { target } = actionOf(manifest, call.action);
  return expressionsIn([call.with?.value ?? null, target.kind === 'http' ? target.url : null]);
}

/** In an undo `$key` is the undo's own, which nothing was ever made under. */
function namesOwnKey(manifest: Manifest, step: ActionStep, undo: Call): boolean {
  const written = namingExpressions(manifest, undo).join();
  if (!READS_KEY.test(written) || READS_STEP.test(written)) return false;
  return READS_KEY.test(namingExpressions(manifest, step.call).join()) || (!!undo.with && !READS_DATA.test(written));
}

/** `resultOf` evaluates one expression of the undo's `with`. */
export async function gapIn(
  manifest: Manifest,
  step: ActionStep,
  undo: Call,
  hasOutput: boolean,
  resultOf: (expression: string) => Promise<Json | undefined>,
): Promise<Gap | undefined> {
  if (namesOwnKey(manifest, step, undo)) return { lacks: '$undoing.key', isTotal: false };
  const written = expressionsIn(undo.with?.value);
  const reading = written.filter((expression) => READS_OUTPUT.test(expression));
  if (reading.length === 0) return undefined;
  const empty = new Set<string>();
  for (const expression of written) if (isEmpty(await resultOf(expression))) empty.add(expression);
  // An output may lack a field that is optional. Without one, only an expression with another branch makes do.
  const isLacking = hasOutput
    ? reading.every((expression) => empty.has(expression))
    : reading.some((expression) => empty.has(expression) || !expression.includes('?'));
  if (!isLacking) return undefined;
  const { target } = actionOf(manifest, undo.action);
  const hasOtherName = TARGET_TRAITS[target.kind].getsContext || READS_DATA.test(JSON.stringify(target));
  return { lacks: '$output', isTotal: !hasOutput && !hasOtherName && written.every((each) => empty.has(each)) };
}
