import assert from 'node:assert/strict';
import { HTTP_API_PATH } from './account/http-api';
import { eventually } from './account/loopback';
import type { Driver } from './driver';

/** The texts that were sent about a run: by SES to `person`, or without one, to the saga's topic. */
export function mailAbout({ account, id }: Driver, person?: string): string[] {
  const texts = account.requests.flatMap(({ operation, parameters }) => {
    if (person === undefined) return operation === 'Publish' ? parameters.Message : [];
    if (operation !== 'SendEmail') return [];
    const mail = JSON.parse(parameters.body);
    return mail.Destination.ToAddresses.includes(person) ? mail.Content.Simple.Body.Text.Data : [];
  });
  return texts.filter((text) => text.includes(id));
}

export function mailedLink(run: Driver, person?: string): Promise<string> {
  const link = new RegExp(`${run.account.url}${HTTP_API_PATH}\\S+`);
  return eventually('a mail with a link', () => link.exec(mailAbout(run, person).join('\n'))?.[0]);
}

export async function submit(link: string, form: Record<string, string>): Promise<void> {
  const answer = await fetch(link, { method: 'POST', body: new URLSearchParams(form) });
  assert.equal(answer.status, 200, await answer.text());
}

/** Follows a deployed run that something other than a command has moved on. */
export async function closing(run: Driver): Promise<void> {
  await eventually('the run to close', async () => {
    const { outcome } = (await run.saga('show', run.id)).json;
    return outcome !== 'running' && outcome !== 'waiting';
  });
}
