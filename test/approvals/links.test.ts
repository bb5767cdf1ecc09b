import { createHash } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { MemoryStore } from '../../lib/ledger/memory-store';
import { cancel } from '../../lib/runtime/operate/operations';
import { HookedStore } from '../support/hooked-store';
import { ADA, BO, buttonsOf, CY, Desk, ESCALATING, GROUPS, gated, HOUR, OPS, PLAN_GATED, sagaOf } from './desk';

async function waiting(yaml = gated(), options = {}) {
  const desk = new Desk(yaml, options);
  expect((await desk.run({ cents: 500 })).outcome).toBe('waiting');
  return desk;
}

describe('a mailed link', () => {
  it('approves in the name of its approver, with their comment, and the run commits', async () => {
    const desk = await waiting();
    const page = await desk.post(await desk.link(BO), { choice: 'approve', comment: 'Checked', name: 'Ada' });
    expect(page).toMatchObject({ status: 200, body: expect.stringContaining('“wire” was approved') });
    expect((await desk.settle()).outcome).toBe('committed');
    expect(desk.effects).toEqual(['hold', 'wire']);
    const [decision] = await desk.facts('decision');
    expect(decision).toMatchObject({ by: BO, via: 'link', reason: 'Checked' });
    expect(decision.unverified).toBeUndefined();
  });

  it('rejects, and what the mail said would be undone is', async () => {
    const desk = await waiting();
    await desk.post(await desk.link(ADA), { choice: 'reject' });
    expect(await desk.settle()).toMatchObject({ outcome: 'rolled-back', failure: { error: 'Saga.Rejected' } });
    expect(desk.calls).toEqual(['make hold', 'unmake hold']);
  });

  it('changes nothing when a mail scanner fetches it, even after its time is up', async () => {
    const store = new HookedStore();
    const desk = await waiting(gated(), { store });
    const link = await desk.link(ADA);
    const writes = [];
    store.onWrite = (key, write) => writes.push(key) && write();
    for (const skipMs of [0, 25 * HOUR]) {
      desk.clock.skipTo(desk.clock.now() + skipMs);
      expect((await desk.request('GET', link, 'choice=approve')).status).toBe(200);
      expect(await desk.request('HEAD', link, 'choice=reject')).toMatchObject({ status: 200, body: '' });
      expect(await desk.request('PUT', link, 'choice=approve')).toMatchObject({ status: 405 });
    }
    expect(writes).toEqual([]);
  });

  it('tells a repeated or a second decision what stands, and does not record it', async () => {
    const desk = await waiting();
    await desk.post(await desk.link(ADA), { choice: 'approve' });
    for (const who of [ADA, BO]) {
      const page = await desk.post(await desk.link(who), { choice: 'reject' });
      expect(page.status).toBe(409);
      expect(page.body).toMatch(/Already decided.*“wire” was approved.*ada@example.com.*was not recorded/s);
    }
    expect(await desk.facts('decision')).toMatchObject([{ choice: 'approve', by: ADA }]);
  });

  it('refuses a late decision, whether or not the sweeper has come, and the run rolls back', async () => {
    const desk = await waiting();
    const link = await desk.link(ADA);
    desk.clock.skipTo(desk.clock.now() + 24 * HOUR);
    for (let times = 0; times < 2; times++) {
      const page = await desk.post(link, { choice: 'approve' });
      expect(page).toMatchObject({ status: 410, body: expect.stringContaining('was not decided in time') });
      expect((await desk.settle()).failure.error).toBe('Saga.ApprovalExpired');
    }
    expect(desk.effects).toEqual([]);
    expect(await desk.facts('decision')).toMatchObject([{ choice: 'expired' }]);
  });

  it("shows none of the run's data once the gate has closed, and nothing at all a month later", async () => {
    const desk = await waiting();
    const link = await desk.link(ADA);
    expect((await desk.request('GET', link)).body).toContain('cents');
    await desk.act(cancel);
    const page = await desk.request('GET', link);
    expect(page.body).toContain('no longer needs a decision');
    expect(page.body).not.toContain('cents');
    await desk.after(32 * 24 * HOUR);
    expect((await desk.request('GET', link)).status).toBe(404);
  });

  it('gives one and the same page for every wrong link', async () => {
    const desk = await waiting();
    const link = await desk.link(ADA);
    const wrong = [link.slice(0, -1), `${link}x`, `/approve/${'A'.repeat(43)}`, '/approve/', '', '/%00/<b>'];
    const pages = await Promise.all(wrong.map((path) => desk.post(path, { choice: 'approve' })));
    expect(new Set(pages.map(({ status, body }) => status + body)).size).toBe(1);
    expect(pages[0].status).toBe(404);
    expect(await desk.facts('decision')).toEqual([]);
  });

  it.each([
    ['no choice', 'comment=Keep+me', 400],
    ['a choice of another kind of gate', 'choice=skip&comment=Keep+me', 400],
    ["one of the runtime's own", 'choice=waived&comment=Keep+me', 400],
    ['two choices', 'choice=approve&choice=reject&comment=Keep+me', 400],
    ['too long a comment', `choice=approve&comment=Keep+me${'x'.repeat(1000)}`, 413],
  ])('refuses a form with %s, and keeps what was typed', async (_, body, status) => {
    const desk = await waiting();
    const page = await desk.request('POST', await desk.link(ADA), body);
    expect(page).toMatchObject({ status, body: expect.stringMatching(/was not recorded.*Keep me/s) });
    expect(await desk.facts('decision')).toEqual([]);
  });

  it('is stored only as a hash, and no task token is in a mail or a page', async () => {
    const written = [];
    const store = new MemoryStore();
    for (const method of ['put', 'putIfAbsent']) {
      const write = store[method].bind(store);
      store[method] = (...item) => written.push(item) && write(...item);
    }
    const desk = await waiting(gated(), { store });
    const link = await desk.link(ADA);
    const kept = written.filter(([partition]) => !partition.endsWith('#mail'));
    expect(JSON.stringify(kept)).not.toContain(link.split('/').at(-1));
    const { token } = kept.find(([partition]) => partition.includes('#tokens#'))[2];
    expect(JSON.stringify([await desk.mails(), await desk.request('GET', link)])).not.toContain(token);
  });

  it('stops working for someone whom a deploy has taken out of the group', async () => {
    const desk = await waiting(gated('remind: 1h'));
    desk.deployment.redeploy(sagaOf(gated('remind: 1h', GROUPS.replace(`${ADA}, `, ''))));
    expect((await desk.post(await desk.link(ADA), { choice: 'approve' })).status).toBe(403);
    await desk.after(HOUR);
    const reminded = (await desk.mails()).filter((mail) => mail.kind === 'reminder');
    expect(reminded.map((mail) => mail.to).sort()).toEqual([BO, CY]);
  });

  it('still rejects, and the undos still run, after a deploy has renamed the steps', async () => {
    const desk = await waiting();
    desk.deployment.redeploy(sagaOf(gated().replace('id: hold', 'id: reserve').replace('id: wire', 'id: pay')));
    const link = await desk.link(ADA);
    expect((await desk.request('GET', link)).body).toContain('hold: undo with unmake');
    await desk.post(link, { choice: 'reject' });
    expect({ outcome: (await desk.settle()).outcome, effects: desk.effects }).toEqual({
      outcome: 'rolled-back',
      effects: [],
    });
  });

  it('is served with a policy that allows its style and nothing else, and is never cached or referred', async () => {
    const desk = await waiting();
    for (const path of [await desk.link(ADA), '/approve/wrong']) {
      const { headers, body } = await desk.request('GET', path);
      const hash = createHash('sha256')
        .update(/<style>(.*)<\/style>/s.exec(body)[1])
        .digest('base64');
      expect(headers['content-security-policy']).toContain(`default-src 'none'; style-src 'sha256-${hash}';`);
      expect(headers).toMatchObject({ 'referrer-policy': 'no-referrer', 'cache-control': 'no-store' });
      expect(body).not.toMatch(/<script|src=|href=/);
    }
  });

  it('decides only its own gate among several, answered out of order', async () => {
    const desk = new Desk(`${GROUPS}
steps:
  - id: each
    forEach: "{% [0, 1, 2] %}"
    concurrency: 3
    steps:
      - { id: wire, do: send, irreversible: Gone, onError: [{ errors: [Saga.Rejected], then: skip }] }`);
    await desk.run();
    const mails = await desk.mails(OPS);
    expect(mails[0].text).toContain('If you reject\n  The run goes on without each[0].wire.');
    for (const [item, choice] of [
      [2, 'approve'],
      [0, 'reject'],
      [1, 'approve'],
    ]) {
      await desk.post(mails.find((mail) => mail.subject.includes(`each[${item}]`)).linkPath, { choice });
      await desk.settle();
    }
    expect(desk.calls).toEqual(['send each[2].wire', 'send each[1].wire']);
  });
});

describe('under stress', () => {
  it('makes one decision of 50 concurrent approvals and rejections', async () => {
    for (const first of [0, 1]) {
      const desk = await waiting();
      const links = await Promise.all([ADA, BO, CY].map((who) => desk.link(who)));
      const choices = Array.from({ length: 50 }, (_, at) => ((at + first) % 2 ? 'approve' : 'reject'));
      const pages = await Promise.all(choices.map((choice, at) => desk.post(links[at % 3], { choice })));
      const winner = pages.findIndex((page) => page.status === 200);
      const isWinners = (at) => at % 3 === winner % 3 && choices[at] === choices[winner];
      expect(pages.map((page) => page.status)).toEqual(pages.map((_, at) => (isWinners(at) ? 200 : 409)));
      expect(await desk.facts('decision')).toMatchObject([{ choice: choices[winner] }]);
      await desk.settle();
      expect(desk.calls).toEqual(['make hold', choices[winner] === 'approve' ? 'send wire' : 'unmake hold']);
    }
  });

  it('carries out a stored decision whose SendTaskSuccess was lost, and says that it is recorded', async () => {
    const desk = await waiting();
    const { machines } = desk.ports;
    const { answer } = machines;
    machines.answer = () => Promise.reject(new Error('socket hang up'));
    const page = await desk.post(await desk.link(ADA), { choice: 'approve' });
    expect(page).toMatchObject({ status: 200, body: expect.stringContaining('Decision recorded') });
    await desk.clock.run();
    expect(desk.effects).toEqual(['hold']);
    machines.answer = answer;
    expect((await desk.settle()).outcome).toBe('committed');
  });

  it('says so, without the cause, when the decision cannot be stored, and takes it on the next try', async () => {
    const store = new HookedStore();
    const desk = await waiting(gated(), { store });
    const link = await desk.link(ADA);
    store.onWrite = () => Promise.reject(new Error('table arn:secret is throttled'));
    const page = await desk.post(link, { choice: 'approve' });
    expect(page.status).toBe(503);
    expect(page.body).not.toContain('arn:secret');
    store.onWrite = (_, write) => write();
    expect((await desk.post(link, { choice: 'approve' })).status).toBe(200);
  });
});

describe('a quorum', () => {
  it('counts one person once, whichever of their links they use, and stops reminding them', async () => {
    const desk = await waiting(gated('quorum: 2, remind: 1h'));
    await desk.after(HOUR);
    for (const { linkPath } of await desk.mails(ADA)) {
      const page = await desk.post(linkPath, { choice: 'approve' });
      expect(page.body).toContain('“wire” needs 1 more approval');
      expect(buttonsOf(page)).toEqual(['reject']);
    }
    expect((await desk.after(HOUR)).outcome).toBe('waiting');
    expect({ mailsToAda: (await desk.mails(ADA)).length, mailsToBo: (await desk.mails(BO)).length }).toEqual({
      mailsToAda: 2,
      mailsToBo: 3,
    });
    expect((await desk.mails(BO)).at(-1).text).toContain(`Approvals: 1 of 2 (${ADA})`);
    await desk.post(await desk.link(BO), { choice: 'approve' });
    expect((await desk.settle()).outcome).toBe('committed');
  });

  it('is met even if the last approval was counted and its decision then lost', async () => {
    const store = new HookedStore();
    const desk = await waiting(gated('quorum: 2'), { store });
    await desk.post(await desk.link(ADA), { choice: 'approve' });
    store.onWrite = (key, write) => (key.endsWith('/decision') ? Promise.reject(new Error('throttled')) : write());
    expect((await desk.post(await desk.link(BO), { choice: 'approve' })).status).toBe(503);
    store.onWrite = (_, write) => write();
    expect(buttonsOf(await desk.request('GET', await desk.link(BO)))).toContain('approve');
    await desk.post(await desk.link(BO), { choice: 'approve' });
    expect((await desk.settle()).outcome).toBe('committed');
  });

  it('bars an excluded person from approving, and lets them reject', async () => {
    const desk = await waiting(gated('exclude: ADA@example.com'));
    const link = await desk.link(ADA);
    expect(buttonsOf(await desk.request('GET', link))).toEqual(['reject']);
    expect((await desk.post(link, { choice: 'approve' })).status).toBe(403);
    await desk.post(link, { choice: 'reject' });
    expect((await desk.settle()).outcome).toBe('rolled-back');
  });
});

describe('other gates', () => {
  it.each([
    ['retry', 'committed', ['book', 'hold']],
    ['skip', 'committed', ['hold']],
    ['rollback', 'rolled-back', []],
  ])('answers an escalation with %s', async (choice, outcome, effects) => {
    const desk = new Desk(ESCALATING);
    desk.faults['send book'] = ['after:Down', 'ok'];
    await desk.run();
    const link = await desk.link(OPS);
    expect(buttonsOf(await desk.request('GET', link))).toEqual(['retry', 'skip', 'rollback']);
    await desk.post(link, { choice });
    expect({ outcome: (await desk.settle()).outcome, effects: desk.effects }).toEqual({ outcome, effects });
  });

  it("does not let an earlier escalation's link answer the next one", async () => {
    const desk = new Desk(ESCALATING);
    desk.faults['send book'] = ['Down'];
    await desk.run();
    const first = await desk.link(OPS);
    await desk.post(first, { choice: 'retry' });
    await desk.settle();
    expect((await desk.post(first, { choice: 'skip' })).status).toBe(409);
    expect((await desk.settle()).waiting).toMatchObject([{ gate: 'escalation-1' }]);
  });

  it.each([
    ['approve', 'mitigated', ['wire']],
    ['reject', 'needs-attention', ['hold', 'wire']],
  ])('answers a plan gate with %s', async (choice, outcome, effects) => {
    const desk = new Desk(PLAN_GATED);
    desk.faults['make book'] = ['Closed'];
    await desk.run();
    await desk.post(await desk.link(OPS), { choice });
    expect({ outcome: (await desk.settle()).outcome, effects: desk.effects }).toEqual({ outcome, effects });
  });
});
