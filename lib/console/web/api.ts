const TOKEN_KEY = 'saga-console-token';

export class ApiError extends Error {
  /** `status` is 0 where the server did not answer. */
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** Moves the token out of the address bar, so that a copied link or a screenshot does not carry it. */
export function keepToken(): void {
  const token = new URLSearchParams(location.hash.slice(1)).get('token');
  if (!token) return;
  localStorage.setItem(TOKEN_KEY, token);
  history.replaceState(null, '', location.pathname + location.search);
}

export function address(path: string, query: Readonly<Record<string, string | undefined>>): string {
  const search = new URLSearchParams(
    Object.entries(query).filter((pair): pair is [string, string] => Boolean(pair[1])),
  );
  return search.size > 0 ? `${path}?${search}` : path;
}

/** A GET, or with a body a POST. */
export async function call<T>(path: string, body?: object): Promise<T> {
  const headers = { authorization: `Bearer ${localStorage.getItem(TOKEN_KEY)}`, 'content-type': 'application/json' };
  const response = await fetch(`/api${path}`, {
    method: body ? 'POST' : 'GET',
    headers,
    body: JSON.stringify(body),
    // Under "no-referrer" some browsers send a POST's origin as null, which the server refuses.
    referrerPolicy: 'same-origin',
  }).catch(() => {
    throw new ApiError(0, 'The console does not answer. Is "saga console" still running?');
  });
  const answer = await response.json();
  if (!response.ok) throw new ApiError(response.status, answer.message);
  return answer;
}
