import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { main } from '../lib/cli/main';
import { Exit, ignoreClosedPipe } from '../lib/cli/output';

const ORDER = join(__dirname, '../sagas/order');

const SCENES = [
  { title: 'An order that commits, once a person approves the shipment', flags: ['--approve', 'ship'], exit: Exit.ok },
  {
    title: 'A declined card: what went before is undone, in reverse',
    flags: ['--fail', 'authorise=CardDeclined'],
    exit: Exit.notPassed,
  },
  {
    title: 'A lost reply: the payment may exist, so it is undone by its key',
    flags: ['--fail', 'authorise@after=SocketHangUp'],
    exit: Exit.notPassed,
  },
];

/** Runs the order example three ways: the compiled machine and the Lambdas' own code, on this computer. */
async function tour(): Promise<void> {
  const state = mkdtempSync(join(tmpdir(), 'saga-tour-'));
  const input = JSON.parse(readFileSync(join(ORDER, 'input.json'), 'utf8'));
  try {
    for (const [index, { title, flags, exit }] of SCENES.entries()) {
      console.log(
        `\n${index + 1}. ${title}\n   saga run sagas/order/saga.yaml --input @sagas/order/input.json ${flags.join(' ')}\n`,
      );
      const order = JSON.stringify({ ...input, orderId: `order-${index + 1}` });
      if ((await main(['run', join(ORDER, 'saga.yaml'), '--input', order, '--state', state, ...flags])) !== exit)
        process.exitCode = 1;
    }
  } finally {
    rmSync(state, { recursive: true });
  }
}

ignoreClosedPipe();
void tour();
