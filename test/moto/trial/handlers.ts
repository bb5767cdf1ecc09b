import type { Handler } from '../../../lib/contract/handler';

/** Every action reports to the test's world, which records the call and says what happens next. */
function action(name: string): Handler {
  return async (input, { signal, ...context }) => {
    const body = JSON.stringify({ action: name, input, context });
    const reply = await (await fetch(process.env.WORLD_URL, { method: 'POST', body, signal })).json();
    if (reply.crash) process.exit(1);
    if (reply.error) throw Object.assign(new Error('The world says no.'), { name: reply.error });
    return reply.output;
  };
}

export const make = action('make');
export const hurry = action('hurry');
export const unmake = action('unmake');
export const refund = action('refund');
export const look = action('look');
export const search = action('search');
export const apologise = action('apologise');
