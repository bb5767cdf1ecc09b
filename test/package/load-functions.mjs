// Loads the code of each function in a synthesized template, with that function's environment.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';

/** A value with "x" for whatever only a deployment knows. */
function resolved(value) {
  const [separator, parts] = value['Fn::Join'] ?? [];
  return typeof value === 'string' ? value : (parts?.map(resolved).join(separator) ?? 'x');
}

const template = resolve(process.argv[2]);
let loaded = 0;
for (const { Type, Properties } of Object.values(JSON.parse(readFileSync(template, 'utf8')).Resources)) {
  if (Type !== 'AWS::Lambda::Function') continue;
  const entry = join(dirname(template), `asset.${Properties.Code.S3Key?.replace('.zip', '')}`, 'index.mjs');
  if (!existsSync(entry)) continue;
  for (const [name, value] of Object.entries(Properties.Environment?.Variables ?? {}))
    process.env[name] = resolved(value);
  assert.equal(typeof (await import(pathToFileURL(entry))).handler, 'function');
  loaded++;
}
assert.ok(loaded >= 4);
