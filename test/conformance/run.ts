import { reportConformance } from './report';

reportConformance(process.argv.slice(2), console.log).then((code) => {
  process.exitCode = code;
});
