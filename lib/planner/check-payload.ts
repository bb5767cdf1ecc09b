import { isObject, type Json } from '../contract/data/json';
import { isNamed, MASK, mask, secretsIn } from '../contract/data/mask';
import { actionOf } from '../contract/manifest/lookup';
import type { Manifest } from '../contract/manifest/manifest';
import type { Validation } from '../model/ask';
import { schemaProblems } from '../runtime/core/schemas';
import type { Evidence } from './grounding';

const MAX_PAYLOAD_CHARS = 16_000;

export interface PayloadFacts {
  readonly manifest: Manifest;
  readonly evidence: Evidence;
  /** Unmasked data from which a masked field is put back, nearest to the step first. */
  readonly originals: readonly unknown[];
}

function valuesUnder(name: string, data: unknown): Json[] {
  if (Array.isArray(data)) return data.flatMap((item) => valuesUnder(name, item));
  if (!isObject(data)) return [];
  return Object.entries(data).flatMap(([key, part]) => (key === name ? [part] : valuesUnder(name, part)));
}

/** The model never sees a sensitive value, so it writes the mask, under the field's own name, and gets the value. */
function unmasked(value: Json, name: string, facts: PayloadFacts, problems: string[]): Json {
  if (Array.isArray(value)) return value.map((item) => unmasked(item, `${name}[]`, facts, problems));
  if (isObject(value)) {
    for (const key of Object.keys(value).filter((each) => each.includes(MASK)))
      problems.push(`the payload's key ${JSON.stringify(key)} stands for a hidden value, which cannot be put back`);
    return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, unmasked(part, key, facts, problems)]));
  }
  if (typeof value !== 'string' || !value.includes(MASK)) return value;
  const found = facts.originals.map((data) => valuesUnder(name, data)).find((values) => values.length > 0) ?? [];
  const isClear = new Set(found.map((each) => JSON.stringify(each))).size === 1;
  if (value === MASK && isNamed(facts.manifest.sensitive, name) && isClear) return found[0] as Json;
  problems.push(
    `the payload's "${name}" is ${JSON.stringify(value)}, which stands for no one recorded value of that name`,
  );
  return value;
}

/** A payload that a model filled, as it would be sent, or what is wrong with it. */
export function checkPayload(action: string, written: Json, facts: PayloadFacts): Validation<Json> {
  if (JSON.stringify(written).length > MAX_PAYLOAD_CHARS) {
    return { problems: [`the payload of "${action}" is longer than ${MAX_PAYLOAD_CHARS} characters`] };
  }
  const problems: string[] = [];
  const payload = unmasked(written, '', facts, problems);
  for (const problem of schemaProblems(actionOf(facts.manifest, action).input, payload)) {
    problems.push(
      `the payload ${JSON.stringify(written).slice(0, 300)} misses the schema of "${action}" at ${problem.replace(/\.$/, '')}`,
    );
  }
  for (const value of facts.evidence.ungrounded(written)) {
    problems.push(`the payload's ${JSON.stringify(value)} is not in the recorded data or the spec`);
  }
  // The schema's complaints go back to the model, and may quote a value that was put back.
  const { sensitive } = facts.manifest;
  return problems.length > 0
    ? { problems: mask(problems, sensitive, secretsIn(payload, sensitive)) }
    : { value: payload };
}
