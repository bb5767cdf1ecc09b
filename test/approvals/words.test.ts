import { describe, expect, it } from 'vitest';
import { renderWidget } from '../../lib/approvals/widget';
import { decide } from '../../lib/runtime/operate/decisions';
import { undo } from '../../lib/runtime/operate/operations';
import { resolve } from '../../lib/runtime/operate/resolve';
import { ADA, buttonsOf, Desk, ESCALATING, GROUPS, gated, OPS, PLAN_GATED } from './desk';

const widgetOf = (desk) => renderWidget(desk.ports, {}, 'arn');

/** What the latest mail to a person, its page and the widget say. */
async function everywhere(desk, to) {
  const { text, linkPath } = (await desk.mails(to)).at(-1);
  return { mail: text, page: (await desk.request('GET', linkPath)).body, widget: await widgetOf(desk) };
}

describe('mail, page and widget', () => {
  it('say that a gate cannot exclude a requester who was never named', async () => {
    const desk = new Desk(gated('exclude: requester'));
    expect((await desk.run()).waiting).toMatchObject([{ isRequesterUnnamed: true }]);
    for (const text of Object.values(await everywhere(desk, ADA))) expect(text).toContain('the start named nobody');

    const named = new Desk(gated('exclude: requester'));
    named.deployment.start({ $saga: { requestedBy: OPS }, input: { id: 'r1' } });
    await named.settle();
    for (const text of Object.values(await everywhere(named, ADA))) expect(text).not.toContain('named nobody');
  });

  it('offer nothing at an escalation that only a resolution can end, and say why', async () => {
    const desk = new Desk(`${GROUPS}
steps:
  - { id: hold, do: make, undo: unmake }
  - { id: p, do: send, undo: refund, supersedes: hold, pivot: true, idempotent: false, onError: [{ then: escalate }] }`);
    desk.faults['send p'] = ['after:Lost'];
    await desk.run();
    const texts = await everywhere(desk, OPS);
    for (const text of Object.values(texts)) {
      expect(text).toMatch(/resolve the step.*cannot be skipped: undoing p may undo hold.*Nothing is undone/s);
      expect(text).not.toMatch(/If you (skip|retry|roll)|undo with|<form method|cwdb-action/);
    }
    expect(await desk.post(await desk.link(OPS), { choice: 'skip' })).toMatchObject({ status: 409 });
  });

  it('do not say that a resolved step is tried again', async () => {
    const desk = new Desk(ESCALATING);
    desk.faults['send book'] = ['after:Lost'];
    await desk.run();
    await desk.act((run, who) => resolve(run, { path: 'book', as: 'done' }, who));
    expect((await desk.request('GET', await desk.link(OPS))).body).toContain('“book” was resolved as done');
  });

  it('count a person once, however they were spelt', async () => {
    const desk = new Desk(gated('quorum: 2'));
    await desk.run();
    await decide(await desk.find(), { path: 'wire', choice: 'approve' }, { by: `Ada <${ADA}>`, via: 'cli' });
    const page = await desk.request('GET', await desk.link(ADA));
    expect(page.body).toContain('needs 1 more approval');
    expect(buttonsOf(page)).toEqual(['reject']);
  });

  it('advise calling off an undo that undid nothing, and list leftovers as they are now', async () => {
    const desk = new Desk(PLAN_GATED);
    await desk.run();
    await desk.act(undo);
    await desk.settle([{ at: 'plan', answer: 'reject' }]);
    expect((await desk.mails(OPS)).at(-1).text).toMatch(/saga resume.*To call the undo off.*saga finish/s);
    expect(await widgetOf(desk)).toMatch(/book: Not undone.*saga finish/s);

    await desk.act((run, who) => resolve(run, { path: 'book', as: 'undone' }, who));
    expect(await widgetOf(desk)).toContain('hold: Not undone');
    expect(await widgetOf(desk)).not.toMatch(/book: |saga finish/);
  });
});
