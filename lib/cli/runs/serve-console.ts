import { spawn } from 'node:child_process';
import { statSync } from 'node:fs';
import { startConsole } from '../../console/server';
import { misuse } from '../../contract/errors';
import { LocalSweeper } from '../../local/sweeping';
import { Workspace } from '../../local/workspace';
import { sagasNamed } from '../../runtime/operate/backend';
import type { ActOptions } from '../options';
import { type Output, plainText } from '../output';
import { actorOn, openBackend } from './backends';

export interface ConsoleOptions extends ActOptions {
  readonly port?: number;
  readonly open?: boolean;
}

/** The link is printed too, so a failure here needs no word. */
function openBrowser(url: string): void {
  const hasScreen = process.platform !== 'linux' || process.env.DISPLAY || process.env.WAYLAND_DISPLAY;
  if (!hasScreen || process.env.SSH_CONNECTION) return;
  const openers: Record<string, string[]> = { darwin: ['open'], win32: ['rundll32', 'url.dll,FileProtocolHandler'] };
  const [command, ...args] = (openers[process.platform] ?? ['xdg-open']) as [string, ...string[]];
  spawn(command, [...args, url], { stdio: 'ignore', detached: true })
    .on('error', () => {})
    .unref();
}

/** Only the first signal is caught, so that a second one ends the process at once. */
function untilStopped(): Promise<void> {
  return new Promise((resolve) => {
    const stop = (): void => {
      process.off('SIGINT', stop).off('SIGTERM', stop);
      resolve();
    };
    process.on('SIGINT', stop).on('SIGTERM', stop);
  });
}

export async function serveConsole(files: readonly string[], options: ConsoleOptions, output: Output): Promise<void> {
  const { stack, saga, state = '.saga' } = options;
  const missing = files.find((file) => !statSync(file, { throwIfNoEntry: false })?.isFile());
  if (missing !== undefined) throw misuse(`There is no file ${missing}. Name a saga's file, or none.`);
  // The page follows a run by itself, so an act need not wait for it.
  const backend = await openBackend({ ...options, wait: '1s' }, output);
  await sagasNamed(backend, saga);
  const { by: operator } = await actorOn(backend, options);
  const sweeper = backend instanceof Workspace ? new LocalSweeper(backend) : undefined;
  const running = await startConsole({ backend, sweeper, stack, state, operator, saga, files }, options.port);
  const stopped = untilStopped();

  const subject = plainText(stack === undefined ? `the local runs in ${state}` : `the stack ${stack}`);
  output.result({ url: running.url, operator }, () =>
    [
      `The console for ${subject} is at`,
      `  ${output.colors.bold(running.url)}`,
      `Whoever has this link acts as ${plainText(operator)}. Press Ctrl+C to stop.`,
    ].join('\n'),
  );
  if (options.open && output.stdout.isTTY && !output.isJson) openBrowser(running.url);
  await stopped;
  await running.close();
}
