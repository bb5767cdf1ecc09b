// What is timed from within one process, in the project that the package is installed in. Prints JSON.
const { pathToFileURL } = require('node:url');

async function timed(work) {
  const start = performance.now();
  const result = await work();
  return { ms: performance.now() - start, result };
}

const MEASURES = {
  /** What Lambda calls the init phase. */
  async start(file) {
    const { ms, result } = await timed(() => import(pathToFileURL(file)));
    if (typeof result.handler !== 'function') throw new Error(`${file} has no handler.`);
    return ms;
  },

  async compile(...files) {
    const { compileSaga, tryCompile } = require('cdk-saga');
    const heapUsed = () => {
      globalThis.gc();
      return process.memoryUsage().heapUsed;
    };
    const times = files.map(() => []);
    for (let round = 0; round < 15; round++)
      for (const [at, file] of files.entries()) times[at].push((await timed(() => compileSaga(file))).ms);
    return files.map((file, at) => {
      const before = heapUsed();
      const kept = Array.from({ length: 10 }, () => tryCompile(file));
      const bytes = (heapUsed() - before) / kept.length;
      return { times: times[at], bytes };
    });
  },

  async simulate(file) {
    const { simulate } = require('cdk-saga/testing');
    const marks = [];
    const mark = (scenarios) => {
      const { user, system } = process.cpuUsage();
      marks.push({ scenarios, cpuMs: (user + system) / 1000 });
    };
    const onScenario = (_result, { scenarios }) => scenarios === 5000 && mark(scenarios);
    const input = { id: 'a', amount: 1 };
    const { scenarios, violations } = await simulate(file, { input, budget: 'all', onScenario });
    if (violations.length > 0) throw new Error(JSON.stringify(violations[0]));
    mark(scenarios);
    return marks;
  },
};

const [name, ...args] = process.argv.slice(2);
MEASURES[name](...args).then((result) => console.log(JSON.stringify(result)));
