import { describe, expect, it } from 'vitest';
import { renderWidget } from '../../lib/approvals/widget';
import { Desk, ESCALATING, gated, PLAN_GATED } from './desk';

const ARN = 'arn:aws:lambda:us-east-1:123456789012:function:widget';

/** By label, the JSON with which the console would call the function. */
function buttonsIn(html) {
  const found = html.matchAll(
    /<a class="btn[^"]*">([^<]+)<\/a><cwdb-action action="call" endpoint="([^"]+)"[^>]*>([^<]*)</g,
  );
  return Object.fromEntries(
    [...found].filter((match) => match[2] === ARN).map((match) => [match[1], JSON.parse(match[3])]),
  );
}

const show = (desk) => renderWidget(desk.ports, { widgetContext: {} }, ARN);
const press = (desk, button, all = { name: 'Ada', comment: 'Seen' }) =>
  renderWidget(desk.ports, { ...button, widgetContext: { forms: { all } } }, ARN);

describe('the dashboard widget', () => {
  it('lists an open gate with masked data, and approves it under an unverified name', async () => {
    const desk = new Desk(gated());
    await desk.run({ iban: 'DE893704' });
    const html = await show(desk);
    expect(html).toMatch(/A wire cannot be recalled.*iban: \[masked\]/s);
    const { Approve, Reject } = buttonsIn(html);
    expect(await press(desk, Approve)).toMatch(/Recorded: approve at wire of r1, by Ada.*Nothing is waiting/s);
    expect(await press(desk, Reject)).toContain('Not recorded: wire of r1 was already decided');
    expect(await desk.facts('decision')).toMatchObject([
      { by: 'Ada', via: 'widget', reason: 'Seen', unverified: true },
    ]);
    expect((await desk.settle()).outcome).toBe('committed');
  });

  it('rejects a plan, and then lists the run with what is still live', async () => {
    const desk = new Desk(PLAN_GATED);
    desk.faults['make book'] = ['Closed'];
    await desk.run();
    await press(desk, buttonsIn(await show(desk)).Reject);
    await desk.settle();
    expect(await show(desk)).toMatch(/Runs that need attention.*r1.*hold: Not undone: Ada rejected the plan/s);
  });

  it('offers the choices of an escalation', async () => {
    const desk = new Desk(ESCALATING);
    desk.faults['send book'] = ['after:Down'];
    await desk.run();
    const buttons = buttonsIn(await show(desk));
    expect(Object.keys(buttons)).toEqual(['Retry', 'Skip', 'Roll back']);
    await press(desk, buttons['Roll back']);
    expect({ outcome: (await desk.settle()).outcome, effects: desk.effects }).toEqual({
      outcome: 'rolled-back',
      effects: [],
    });
  });

  it('cannot meet a quorum, and records nothing of a request that is incomplete or wrong', async () => {
    const desk = new Desk(gated('quorum: 2'));
    await desk.run();
    const buttons = buttonsIn(await show(desk));
    expect(Object.keys(buttons)).toEqual(['Reject']);
    const { answer } = buttons.Reject;
    expect(await press(desk, { answer }, { name: ' ' })).toContain('Not recorded: enter your name');
    for (const wrong of [{ choice: 'approve' }, { choice: 'waived' }, { run: 'r2' }, { path: 'hold' }, { gate: 7 }]) {
      expect(await press(desk, { answer: { ...answer, ...wrong } })).toContain('Not recorded');
    }
    expect({ votes: await desk.facts('vote'), decisions: await desk.facts('decision') }).toEqual({
      votes: [],
      decisions: [],
    });
  });

  it('keeps a business key as text, in the table and in its buttons', async () => {
    const id = '</cwdb-action><img src=x>&"';
    const desk = new Desk(gated());
    desk.start({ id });
    await desk.deployment.settle();
    const html = await show(desk);
    expect(html + (await press(desk, buttonsIn(html).Reject, { name: id }))).not.toContain('<img');
    expect(await desk.facts('decision', id)).toMatchObject([{ choice: 'reject' }]);
  });
});
