import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { jsonArgument } from '../../lib/cli/inputs';
import { command, scratchFolder } from './folder';

const { root, write } = scratchFolder();

const TEXT = '{\r\n  "name": "Zoë",\r\n  "amount": 19.90\r\n}\r\n';
const read = (content) => jsonArgument('--input', `@${write('input.json', content)}`);

test.each([
  ['UTF-8 with a byte order mark', `\ufeff${TEXT}`],
  ['UTF-16', Buffer.from(`\ufeff${TEXT}`, 'utf16le')],
])('an input in %s is read', async (_title, content) => {
  expect(await read(content)).toEqual({ name: 'Zoë', amount: 19.9 });
});

test.each([
  ['9007199254740991', 2 ** 53 - 1],
  ['1e21', 1e21],
  ['0.10000000000000001', 0.1],
  ['42.000000000000000000000', 42],
  ['[{"a": 1}, {"a": {"a": "\\"a\\": 12345678901234567890"}}]', [{ a: 1 }, { a: { a: '"a": 12345678901234567890' } }]],
])('%s loses nothing, and is taken', async (text, value) => {
  expect(await read(text)).toEqual(value);
});

test.each([
  [
    '{\n "id": 9.007199254740993e15}',
    /line 2, column 8: The number 9.007199254740993e15 would be read as 9007199254740992/,
  ],
  ['{"amount": 12345678901234567.89}', /keep every digit/],
  ['{"amount": 1e999}', /not a number that JSON can carry/],
  ['{"amount": 1e-999}', /would be read as 0/],
  ['{"amount": 1, "to": {}, "\\u0061mount": 900}', /line 1, column 25: .* is there twice/],
  ['{\n  "a": 1,\n}', /is not JSON: .* at line 3, column 1/],
  ['{"a": NaN}', /no such number.* line 1, column 7/],
  ['{"url": "https://a", "b": [1,]}', /Remove the comma at line 1, column 29/],
  ['// Exported today\n{}', /no comments.* line 1/],
  ['', /It is empty/],
  ["{'a': 1}", /straight double quotes.* column 2/],
  ['{“a”: 1}', /straight double quotes.* column 2/],
  ['{a: 1}', /A key has no quotes at line 1, column 2/],
  ['{"path": "C:\\users"}', /backslash.* column 10/],
])('%j is refused with its cause', async (text, message) => {
  await expect(read(text)).rejects.toThrow(message);
});

test('an input that is too deep or too large is refused', async () => {
  await expect(read('['.repeat(100_000) + ']'.repeat(100_000))).rejects.toThrow(/more than 100 levels/);
  await expect(read(JSON.stringify('x'.repeat(250_000)))).rejects.toThrow(/the limit is 245760/);
});

test('a file that has no end is refused at the limit', async () => {
  await expect(jsonArgument('--input', '@/dev/zero')).rejects.toThrow(/larger than the limit/);
});

test("a file's name without its @ is pointed out", async () => {
  await expect(jsonArgument('--input', 'input.json')).rejects.toThrow(/write @input\.json/);
});

test('keys that JavaScript has a use for reach a handler, and come back, as data', async () => {
  const saga =
    'saga: echo\nhandlers: ./handlers.mjs\noutput: "{% $steps.a %}"\nsteps: [{ id: a, do: make, undo: unmake }]';
  const input = '{"__proto__":{"admin":true},"constructor":"x","toString":1}';
  const state = join(root, 'state');
  const { json } = await command('run', write('echo.yaml', saga), '--input', input, '--state', state, '--json');
  expect(JSON.stringify(json.output)).toBe(input);
  expect({}.admin).toBeUndefined();
});

test('standard input is read to its end, however slowly it comes, also in UTF-16', async () => {
  const bytes = Buffer.from(`\ufeff${TEXT}`, 'utf16le');
  async function* slowly() {
    yield bytes.subarray(0, 7);
    await setTimeout(20);
    yield bytes.subarray(7);
  }
  const stdin = vi.spyOn(process, 'stdin', 'get').mockReturnValue(slowly());
  onTestFinished(() => stdin.mockRestore());
  expect(await jsonArgument('--input', '@-')).toEqual({ name: 'Zoë', amount: 19.9 });
});

test.each([
  ['10', 0],
  ['010', 0],
  ['1e2', 0],
  ['0', 2],
  ['1.5', 2],
  ['', 2],
  ['ten', 2],
])('saga runs --limit %j ends with %i', async (limit, exitCode) => {
  const state = join(root, 'limited');
  expect(await command('runs', '--limit', limit, '--state', state)).toMatchObject({ exitCode });
});
