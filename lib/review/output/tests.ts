import { dirname, relative, resolve, sep } from 'node:path';
import { approvalsOf, type Trace } from '../computed/trace';
import type { Reviewed } from '../review';

/** The first line of a file that may be written again. */
export const TESTS_MARK =
  '// Written by `saga review --emit-tests`. Remove this line to keep your edits from being overwritten.';

const literal = (value: unknown): string => JSON.stringify(value);

function testOf(trace: Trace): string {
  const { title, faults, answers, outcome, undone, effects } = trace;
  const options = [
    '...usual',
    ...(faults.length > 0 ? [`faults: ${literal(faults)}`] : []),
    ...(answers ? [`approvals: ${literal(approvalsOf(trace))}`] : []),
  ];
  return `  it(${literal(title)}, async () => {
    const run = await testSaga(saga, { ${options.join(', ')} });
    expect(run.outcome).toBe(${literal(outcome)});
    expect(undone(run)).toEqual(${literal(undone.map(({ step }) => step))});
    expect([...run.effects].sort()).toEqual(${literal(effects.toSorted())});
  });`;
}

/** A vitest file, to be written at `path`, that expects of each case what the review saw. */
export function toTests({ review, input, traces, untraced }: Reviewed, path: string, inputFile = input?.path): string {
  const near = (file: string): string =>
    `join(__dirname, ${literal(relative(dirname(resolve(path)), resolve(file)).replaceAll(sep, '/'))})`;
  const value = inputFile ? `JSON.parse(readFileSync(${near(inputFile)}, "utf8").trim())` : literal(input?.value ?? {});
  const tests = [...traces.map(testOf), ...untraced.map((title) => `  it.todo(${literal(title)});`)];
  return `${TESTS_MARK}
${inputFile ? 'import { readFileSync } from "node:fs";\n' : ''}import { join } from "node:path";
import { type TestResult, type TestSagaOptions, testSaga } from "cdk-saga/testing";
import { describe, expect, it } from "vitest";

const saga = ${near(review.file)};
const input = ${value};
// Without \`stubs\`, the same cases call the real handlers.
const usual: TestSagaOptions = { input, stubs: true, approvals: "all" };

const undone = ({ calls }: TestResult) =>
  calls.filter(({ phase, error }) => (phase === "undo" || phase === "mitigate") && !error).map(({ step }) => step);

describe(${literal(review.saga)}, () => {
${tests.join('\n\n')}
});
`;
}
