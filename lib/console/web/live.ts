import { createContext } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Overview } from '../run-routes';
import { type ApiError, call } from './api';

export interface Live<T> {
  readonly data?: T;
  /** With `data`: what is shown is no longer current. */
  readonly error?: ApiError;
}

const POLL_MS = 2000;
const REFRESH = 'saga-refresh';

export const OverviewContext = createContext<Overview>({} as Overview);

/** Makes everything on the page read again at once. */
export function refresh(): void {
  document.dispatchEvent(new Event(REFRESH));
}

/** Reads a path of the API, and again every two seconds while the tab is in view. */
export function useLive<T>(path: string, pollMs: number = POLL_MS): Live<T> {
  const [live, setLive] = useState<Live<T> & { path: string }>({ path });
  useEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    let latest = 0;
    const read = async (): Promise<void> => {
      clearTimeout(timer);
      if (document.hidden && latest > 0) return;
      const mine = ++latest;
      const next: Live<T> = await call<T>(path).then(
        (data) => ({ data }),
        (error: ApiError) => ({ error }),
      );
      // A slow answer must not replace a newer one.
      if (mine !== latest) return;
      setLive((before) => ({ path, data: before.path === path ? before.data : undefined, ...next }));
      timer = setTimeout(read, pollMs);
    };
    const events = [REFRESH, 'visibilitychange'];
    for (const event of events) document.addEventListener(event, read);
    read();
    return () => {
      latest++;
      clearTimeout(timer);
      for (const event of events) document.removeEventListener(event, read);
    };
  }, [path, pollMs]);
  return live.path === path ? live : {};
}
