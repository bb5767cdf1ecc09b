const TIMEOUT_MS = 8000;

/** To an address that is itself a credential, so no redirect is followed. The answer's body is not read. */
export async function postJson(url: string, body: object): Promise<Pick<Response, 'ok' | 'status'>> {
  const response = await fetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(body),
    redirect: 'manual',
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  await response.body?.cancel();
  return response;
}
