import { execFile } from 'node:child_process';
import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Validator } from '@cfworker/json-schema';
import { expect, it } from 'vitest';
import { reviewFile } from '../../lib/review';
import { toTests } from '../../lib/review/output/tests';
import { analysisReply, flowReply, model, Project, recoveryReply, SOUND, TOO_EARLY } from './project';

const ROOT = join(__dirname, '../..');
const SARIF_SCHEMA = join(ROOT, 'node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json');
const SIGNED = ['--by', 'ana@example.com', '--reason', 'Harmless'];

it('exits 1 until the command that it suggests has been run, and then shows the history', async () => {
  const project = new Project(TOO_EARLY);
  const blocked = await project.cli(project.file);
  expect(blocked.exit).toBe(1);
  const suggested = /saga review (ack \S+ \S+) --by/.exec(blocked.stdout)[1].split(' ');
  expect((await project.cli(...suggested, ...SIGNED)).exit).toBe(0);
  const passed = await project.cli(project.file, '--json');
  expect({ exit: passed.exit, passed: JSON.parse(passed.stdout).passed }).toEqual({ exit: 0, passed: true });
  expect((await project.cli('history')).stdout).toMatch(
    /blocked.*\n {2}1 CRITICAL finding to mend.*\n {2}opened +CRITICAL irreversible-too-early:mail\n.*passed.*\n\nDecisions\n.*acknowledged.*Harmless/,
  );
});

it("decides a model's finding from the report of a review made elsewhere", async () => {
  const project = new Project(SOUND);
  const blocker = { severity: 'BLOCKER', description: 'Slow', recommendation: 'Void' };
  const review = await project.review({
    ...model(flowReply([blocker]), analysisReply(), recoveryReply()),
    state: join(project.dir, 'ci'),
  });
  const ack = ['ack', project.file, review.findings[0].id, ...SIGNED];
  expect((await project.cli(...ack)).exit).toBe(2);
  expect(
    (await project.cli(...ack, '--from', project.write('review.json', JSON.stringify({ reviews: [review] })))).exit,
  ).toBe(0);
});

it('writes every format for many files at once, with valid SARIF, and with text that stays text', async () => {
  const project = new Project(
    `risk: high\nsilence: { waived-gate: Known }\nsteps: [{ id: mail, do: send, irreversible: "<img src=x> | @team [a](b) \\e[2J", approval: { waived: "{0}" } }]`,
  );
  const files = [project.file, project.write('a draft.yaml', 'steps: [oops')];
  const paths = ['r.sarif', 'r.md', 'r.html'].map((name) => join(project.dir, name));
  const { exit, stdout } = await project.cli(...files, ...paths.flatMap((path) => ['--out', path]));
  const [sarif, markdown, html] = paths.map((path) => readFileSync(path, 'utf8'));
  expect({ exit, printsEscape: stdout.includes('\u001b') }).toEqual({ exit: 1, printsEscape: false });

  const validator = new Validator(JSON.parse(readFileSync(SARIF_SCHEMA, 'utf8')), '4');
  const log = JSON.parse(sarif);
  expect(validator.validate(log).errors).toEqual([]);
  expect(validator.validate({ ...log, runs: [{ ...log.runs[0], results: [{ level: 'fatal' }] }] }).valid).toBe(false);
  expect(
    log.runs[0].results.map(({ ruleId, suppressions }) => ({ ruleId, suppressions: suppressions.length })),
  ).toEqual([
    { ruleId: 'critical-without-escalation', suppressions: 0 },
    { ruleId: 'waived-gate', suppressions: 1 },
    { ruleId: 'no-rejects', suppressions: 0 },
    { ruleId: 'yaml-syntax', suppressions: 0 },
    { ruleId: 'sign-off', suppressions: 0 },
  ]);
  expect(markdown).toContain('&lt;img src=x&gt; \\| @<!-- -->team \\[a\\](b)');
  expect(html).toContain('<svg');
  expect(html).not.toMatch(/<(img|script|link)/);
});

it.each([
  [['missing.yaml'], 'There is no such file'],
  [['FILE', '--out', 'report.pdf'], 'cannot tell the format'],
  [['FILE', '--format', 'json', '--out', 'FILE'], 'would overwrite'],
  [['FILE', '--model', 'x'], 'Add --bedrock'],
  [['FILE', '--input', '{'], 'is not JSON'],
  [['ack', 'FILE', 'x', '--by', 'ana'], '--reason'],
])('refuses %j with exit 2', async (args, message) => {
  const project = new Project(SOUND);
  const { exit, stdout } = await project.cli(...args.map((arg) => arg.replace('FILE', project.file)), '--json');
  expect({ exit, message: JSON.parse(stdout).message }).toEqual({ exit: 2, message: expect.stringContaining(message) });
});

it('emits tests that pass, and that fail once the saga behaves otherwise', async () => {
  const project = new Project(TOO_EARLY);
  project.write('input.json', '{"id": "a"}');
  await project.cli(project.file, '--emit-tests');

  const sound = project.saga(SOUND, 'changed.yaml');
  const proposed = ['pay=Declined', 'When the bank is slow'].map((point) => ({
    ...{ scenario_name: 'A "quoted" case', failure_injection_point: point },
    ...{ expected_behavior: '', compensation_chain: [], verification_criteria: '' },
  }));
  const asked = model(flowReply(), analysisReply({}, { test_scenarios: proposed }), recoveryReply());
  const reviewed = await reviewFile(sound, { ...asked, state: project.state, budget: 2 });
  project.write('changed.test.ts', toTests(reviewed, join(project.dir, 'changed.test.ts')));
  project.saga(SOUND.replace('rejects: [Declined]', 'rejects: []'), 'changed.yaml');

  symlinkSync(join(ROOT, 'node_modules'), join(project.dir, 'node_modules'), 'junction');
  const alias = { 'cdk-saga/testing': join(ROOT, 'lib/testing/index.ts') };
  project.write(
    'vitest.config.mjs',
    `export default ${JSON.stringify({ resolve: { alias }, test: { testTimeout: 60_000, isolate: false } })};`,
  );
  const args = [join(ROOT, 'node_modules/vitest/vitest.mjs'), 'run', '--reporter=json', '--maxWorkers=1'];
  const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: project.dir }).catch((failed) => failed);
  const statuses = (name) =>
    JSON.parse(stdout)
      .testResults.find((file) => file.name.endsWith(name))
      .assertionResults.map(({ status }) => status);
  expect(new Set(statuses('saga.scenarios.test.ts'))).toEqual(new Set(['passed']));
  expect(new Set(statuses('changed.test.ts'))).toEqual(new Set(['passed', 'failed', 'todo']));

  project.write('saga.scenarios.test.ts', '// mine');
  expect((await project.cli(project.file, '--emit-tests')).stderr).toContain('may hold your own work');
});

it('notes a step that no scenario ran', async () => {
  const project = new Project(SOUND.replace('id: pay,', 'id: pay, when: "{% $input.id = \'big\' %}",'));
  const { notes } = await project.review({ input: { id: 'small' } });
  expect(notes).toContainEqual(expect.stringContaining('No scenario ran pay'));
});
