import { useEffect } from 'preact/hooks';
import { useSearch } from 'wouter-preact/use-browser-location';
import { address } from './api';

/** A run's id may be any text, slashes and dots included, so it travels in the query. */
export function runLink({ saga, run }: { saga: string; run: string }): string {
  return address('/run', { saga, run });
}

/** From the raw query: the router's own hook decodes once too often for an id with a percent sign. */
export function useQuery(): Record<string, string | undefined> {
  return Object.fromEntries(new URLSearchParams(useSearch()));
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Saga console`;
  }, [title]);
}
