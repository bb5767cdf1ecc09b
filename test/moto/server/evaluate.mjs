// Reads JSON-encoded expressions, one a line, and answers each with [true, value] or [false, message].
import { createInterface } from 'node:readline';
import jsonata from 'jsonata';

async function answer(source) {
  try {
    const value = await jsonata(source).evaluate();
    // Step Functions fails a state whose expression has no result.
    return value === undefined ? [false, 'The expression has no result'] : [true, value];
  } catch (error) {
    return [false, error.message];
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  process.stdout.write(`${JSON.stringify(await answer(JSON.parse(line)))}\n`);
}
