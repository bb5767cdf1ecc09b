import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { decideFinding, decisionsPath, reviewHistory, signOff } from '../../lib/review';
import { ANA, HOLD, NOW, OPS, Project, SOUND, TOO_EARLY, UNATTENDED } from './project';

const EARLY = { ...ANA, finding: 'irreversible-too-early:mail', decision: 'acknowledged' };
const LATER = { ...ANA, finding: 'nobody-to-ask:mail', decision: 'follow-up', due: '2026-01-20' };
const DAY_MS = 86_400_000;

describe('a CRITICAL finding', () => {
  it('blocks until it is acknowledged, and again once its steps change', async () => {
    const project = new Project(TOO_EARLY);
    await decideFinding(await project.current(), EARLY, NOW);
    project.saga(`# a comment\n${TOO_EARLY.replace('[{', `[${HOLD}, {`)}`);
    expect(await project.current()).toMatchObject({
      passed: true,
      findings: [{ status: 'acknowledged', decision: ANA }],
    });
    project.saga(`actions: { refund: { timeout: 5s } }\n${TOO_EARLY}`);
    expect(await project.current()).toMatchObject({ passed: false, findings: [{ status: 'lapsed' }] });
  });

  it('is not settled by silence, a follow-up, or a decision without a name or a reason', async () => {
    const review = await new Project(`silence: { irreversible-too-early: Fine }\n${TOO_EARLY}`).current();
    expect(review.passed).toBe(false);
    await expect(decideFinding(review, { ...LATER, finding: EARLY.finding }, NOW)).rejects.toThrow('cannot wait');
    await expect(decideFinding(review, { ...EARLY, by: ' ' })).rejects.toThrow('name of the reviewer');
    await expect(decideFinding(review, { ...EARLY, reason: '' })).rejects.toThrow('needs a reason');
  });

  it('cannot be decided for a saga that has changed since, or that does not compile', async () => {
    const project = new Project(TOO_EARLY);
    const stale = await project.current();
    project.saga('steps: [{ id: a, do: make }]');
    await expect(decideFinding(stale, EARLY)).rejects.toThrow('has changed');
    await expect(decideFinding(await project.current(), { ...EARLY, finding: 'missing-undo:a' })).rejects.toThrow(
      'Mend the saga',
    );
  });
});

it('passes a HIGH finding through the day that its follow-up is due, and no longer', async () => {
  const project = new Project(UNATTENDED);
  const review = await project.current();
  expect(review.passed).toBe(false);
  await expect(decideFinding(review, { ...LATER, decision: 'acknowledged' }, NOW)).rejects.toThrow('dated follow-up');
  await expect(decideFinding(review, { ...LATER, due: '2026-02-30' }, NOW)).rejects.toThrow('needs a due date');
  await expect(decideFinding(review, { ...LATER, due: '2026-01-09' }, NOW)).rejects.toThrow('has passed');
  await decideFinding(review, LATER, NOW);
  expect((await project.current({ nowMs: NOW + 11 * DAY_MS - 1 })).passed).toBe(true);
  expect(await project.current({ nowMs: NOW + 11 * DAY_MS })).toMatchObject({
    passed: false,
    findings: [{ status: 'overdue' }],
  });
});

it('keeps every decision when several are made at once, and leaves a damaged file as it is', async () => {
  const project = new Project(TOO_EARLY);
  const review = await project.current();
  await Promise.all(['a', 'b', 'c'].map((by) => decideFinding(review, { ...EARLY, by })));
  expect(JSON.parse(readFileSync(decisionsPath(project.file), 'utf8')).decisions).toHaveLength(3);
  project.write('saga.review.json', '<<<<<<< ours');
  await expect(decideFinding(review, EARLY)).rejects.toThrow('merge conflict');
  expect(readFileSync(decisionsPath(project.file), 'utf8')).toBe('<<<<<<< ours');
  project.write('saga.review.json', '{"format": 2}');
  await expect(project.current()).rejects.toThrow('Upgrade');
});

describe('a risky saga', () => {
  const RISKY = `risk: high\n${OPS}\nsteps: [{ id: look, do: look, readOnly: true }]`;

  it("needs the sign-off of someone other than git's author, for each version", async () => {
    const project = new Project(RISKY);
    const git = (...args) =>
      execFileSync(
        'git',
        ['-c', 'user.name=A', '-c', 'user.email=a@example.com', '-c', 'commit.gpgsign=false', ...args],
        { cwd: project.dir, stdio: 'ignore' },
      );
    git('init');
    git('add', '.');
    git('commit', '-m', 'Add', '--author', 'Ana <ana@example.com>');
    const review = await project.current();
    expect(review).toMatchObject({ passed: false, signOff: { status: 'missing' } });
    await expect(signOff(review, { ...ANA, by: 'ANA@example.com' })).rejects.toThrow('second person');
    await expect(signOff(review, { ...ANA, by: 'ana@example.com (Ana)' })).rejects.toThrow('second person');
    await signOff(review, { ...ANA, by: 'ben@example.com' });
    expect((await project.current()).passed).toBe(true);
    project.saga(`deadline: 1h\n${RISKY}`);
    expect(await project.current()).toMatchObject({ passed: false, signOff: { status: 'lapsed' } });
  });

  it('makes a saga that includes it risky too', async () => {
    const project = new Project('steps: [{ id: part, saga: ./part.yaml }]');
    project.saga(RISKY, 'part.yaml');
    expect(await project.current()).toMatchObject({ passed: false, signOff: { status: 'missing' } });
  });

  it('is signed off neither while a finding blocks, nor by the one who let it pass', async () => {
    const project = new Project(`risk: high\n${TOO_EARLY}`);
    const review = await project.current();
    await expect(signOff(review, { ...ANA, author: 'cy' })).rejects.toThrow('Settle what blocks');
    await decideFinding(review, EARLY);
    await expect(signOff(await project.current(), { ...ANA, author: 'cy' })).rejects.toThrow('second person');
  });
});

it('logs each review, and flags a blocker that comes back', async () => {
  const project = new Project(TOO_EARLY);
  for (const yaml of [TOO_EARLY, 'steps: 7', TOO_EARLY, SOUND])
    await project.review({ team: 'payments' }, project.saga(yaml));
  expect(reviewHistory({ state: project.state }).recurring).toEqual([]);
  await project.review({}, project.saga(TOO_EARLY));
  const { reviews, recurring } = reviewHistory({ state: project.state, sagas: [project.file] });
  expect(reviews[0]).toMatchObject({
    saga: 'shop',
    team: 'payments',
    model: null,
    decision: 'blocked',
    opened: [{ id: EARLY.finding }],
  });
  expect(reviews[3]).toMatchObject({ decision: 'passed', resolved: [{ id: EARLY.finding }] });
  expect(recurring).toMatchObject([{ rule: 'irreversible-too-early', timesOpened: 2, isOpen: true }]);
  expect(reviewHistory({ state: project.state, team: 'ops' }).reviews).toHaveLength(1);
});
