import { Command, InvalidArgumentError, Option } from 'commander';
import { stringify } from 'yaml';
import { type Count, Play } from './play';
import { listen } from './server';
import { LIES } from './service';
import { takeOverTime } from './time';

function wholeNumber(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Give a whole number from 1.');
  return Number(text);
}

function printReplay({ saga, timeline }: Play): void {
  const files = { ...saga.files, 'script.yaml': saga.script };
  for (const [name, file] of Object.entries(files)) console.log(`# ${name}\n${stringify(file)}`);
  console.log(timeline.join('\n'));
}

async function soak({ seed, count: sagas, replay, lie }): Promise<void> {
  takeOverTime();
  const server = await listen();
  const counts: Record<string, Record<string, number>> = {};
  const count: Count = (group, name) => {
    counts[group] ??= {};
    counts[group][name] = (counts[group][name] ?? 0) + 1;
  };
  const seeds = replay ? [replay] : Array.from({ length: sagas }, (_, index) => seed + index);
  let wrong = 0;
  for (const each of seeds) {
    const play = new Play(each, server, count, lie);
    await play.run();
    if (replay) printReplay(play);
    if (play.judge.breaches.size > 0) wrong++;
    for (const [rule, detail] of play.judge.breaches)
      console.log(`Seed ${each} (${play.timeline.length} events) breaks "${rule}": ${detail}`);
  }
  server.close();
  for (const [group, names] of Object.entries(replay ? {} : counts).sort()) {
    const entries = Object.entries(names).map(([name, times]) => `${name} ${times}`);
    console.log(`${group}: ${entries.sort().join('; ')}`);
  }
  console.log(`${seeds.length} sagas, ${wrong} wrong${wrong && !replay ? '. See one with --replay SEED' : ''}`);
  process.exitCode = wrong > 0 ? 1 : 0;
}

new Command('npm run soak --')
  .description("Run generated sagas against a faulty service, and hold each report against the service's books.")
  .option('--seed <n>', 'the first seed; each seed is one saga and one run', wholeNumber, 1)
  .option('--count <n>', 'how many seeds', wholeNumber, 200)
  .option('--replay <seed>', 'run one seed, and print its saga and timeline', wholeNumber)
  .addOption(new Option('--lie <kind>', 'make the service dishonest, to see the soak fail').choices(LIES))
  .action(soak)
  .parseAsync();
