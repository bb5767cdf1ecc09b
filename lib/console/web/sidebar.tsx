import type { JSX } from 'preact';
import { useContext } from 'preact/hooks';
import { Link, useLocation } from 'wouter-preact';
import { Icon, type IconName } from './icon';
import { OverviewContext } from './live';

const THEME_KEY = 'saga-console-theme';

/** Without a choice, the system's setting decides. */
export function applyTheme(): void {
  document.documentElement.dataset.theme = localStorage.getItem(THEME_KEY) ?? 'system';
}

function switchTheme(): void {
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  const next = (localStorage.getItem(THEME_KEY) ?? system) === 'dark' ? 'light' : 'dark';
  if (next === system) localStorage.removeItem(THEME_KEY);
  else localStorage.setItem(THEME_KEY, next);
  applyTheme();
}

export function Sidebar({ isLive, onHelp }: { isLive: boolean; onHelp(): void }): JSX.Element {
  const { stack, source, operator, inbox } = useContext(OverviewContext);
  const [location] = useLocation();
  const place = (href: string, icon: IconName, label: string, count = 0): JSX.Element => (
    <Link href={href} aria-current={location === href || `${location}s` === href ? 'page' : undefined}>
      <Icon name={icon} />
      <span class="grow">{label}</span>
      {count > 0 && <span class="count">{count}</span>}
    </Link>
  );
  return (
    <aside class="sidebar">
      <p class="brand">
        <span class="logo">
          <Icon name="undo" />
        </span>
        Saga console
      </p>
      <nav aria-label="Pages">
        {place('/', 'inbox', 'Inbox', inbox)}
        {place('/runs', 'runs', 'Runs')}
        {stack === undefined && place('/mail', 'mail', 'Mail')}
        {place('/reviews', 'review', 'Design reviews')}
        {place('/history', 'history', 'Review history')}
      </nav>
      <div class={stack === undefined ? 'where' : 'where deployed'}>
        <p class="small quiet">{stack === undefined ? 'Local runs' : 'Deployed stack'}</p>
        <strong title={source}>{source}</strong>
        <p class="small quiet" title={operator}>
          as {operator}
        </p>
      </div>
      <div class="tools">
        <span class={`pulse grow small ${isLive ? 'good' : 'bad'}`} role="status">
          {isLive ? 'Live' : 'Not updating'}
        </span>
        <button type="button" class="ghost" aria-label="Keyboard shortcuts" title="Keyboard shortcuts" onClick={onHelp}>
          <Icon name="keys" />
        </button>
        <button type="button" class="ghost" aria-label="Switch theme" title="Switch theme" onClick={switchTheme}>
          <Icon name="theme" />
        </button>
      </div>
    </aside>
  );
}
