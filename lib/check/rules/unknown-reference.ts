import { STEP_FUNCTIONS_BINDINGS } from '../../contract/data/expression';
import { analyseText, textsIn } from '../../spec/analyse';
import { suggest } from '../../spec/diagnostic';
import { namesIn } from '../../spec/names';
import { type Site, sitesOf } from '../../spec/sites';
import { hiddenBecause, loopsAround, type SagaFile } from '../../spec/tree';
import type { Rule } from '../rule';

const FUNCTIONS = new Set([
  ...Object.keys(STEP_FUNCTIONS_BINDINGS).filter((name) => name !== 'eval'),
  ...`abs append assert average base64decode base64encode boolean ceil clone contains count decodeUrl decodeUrlComponent
    distinct each encodeUrl encodeUrlComponent error exists filter floor formatBase formatInteger formatNumber fromMillis
    join keys length lookup lowercase map match max merge millis min not now number pad parseInteger power reduce replace
    reverse round shuffle sift single sort split spread sqrt string substring substringAfter substringBefore sum toMillis
    trim type uppercase zip`.split(/\s+/),
]);

const ONLY_IN: Record<string, string> = {
  item: 'inside a forEach',
  index: 'inside a forEach',
  output: 'in "check", "until" and an undo\'s "with"',
  undoing: 'in an undo',
  failure: 'in an undo',
  args: "in an agent's tool",
  calls: "in an agent's tool",
  callback: 'in the "with" and the "http" of an action that has "callback"',
  status: 'in "http.error" and "http.output"',
  headers: 'in "http.error" and "http.output"',
  body: 'in "http.error" and "http.output"',
  key: 'where an action is called',
  steps: 'in steps and in "output"',
};

function stepProblem(file: SagaFile, name: string, site: Site): string | undefined {
  const target = file.byId.get(name);
  if (!target) {
    const hyphenated = [...file.byId.keys()].find((id) => id.startsWith(`${name}-`));
    const fix = hyphenated
      ? `JSONata reads "-" as minus; write $steps.\`${hyphenated}\`.`
      : suggest(name, file.byId.keys());
    return `There is no step "${name}". ${fix}`;
  }
  if (target === site.step)
    return site.isUndo
      ? undefined
      : `"${name}" is this step. Its own output is $output, in "check", "until" and its undo.`;
  const problems = {
    later: `"${name}" runs later, so it has no output yet. Move it ahead of this step.`,
    enclosing: `"${name}" contains this step, so it has no output yet. Name a step inside it.`,
    sibling: `"${name}" is in another branch, and may not have run. Read it after the parallel block.`,
    'in-loop': `"${name}" runs once for each item. Read it through its loop: $steps.${loopsAround(target).at(-1)?.spec.id}.${name}.`,
  };
  const reason = hiddenBecause(target, site.step);
  return reason && problems[reason];
}

export const unknownReference: Rule = {
  id: 'unknown-reference',
  severity: 'error',
  *find(file, root) {
    const declared = namesIn(root, file, 'vars');
    for (const site of sitesOf(file)) {
      for (const { path, text } of textsIn(site.value, site.path)) {
        const { variables, steps, vars } = analyseText(text);
        for (const name of variables) {
          if (site.variables.includes(name) || FUNCTIONS.has(name)) continue;
          const fix = Object.hasOwn(ONLY_IN, name)
            ? `It exists only ${ONLY_IN[name]}.`
            : suggest(
                `$${name}`,
                [...site.variables, ...FUNCTIONS].map((each) => `$${each}`),
              );
          yield { path, message: `There is no $${name} here. ${fix}` };
        }
        for (const name of variables.has('steps') ? steps : []) {
          const message = stepProblem(file, name, site);
          if (message) yield { path, message };
        }
        for (const name of variables.has('vars') ? vars : []) {
          if (!declared.includes(name))
            yield {
              path,
              message: `There is no var "${name}". ${suggest(name, declared, 'Declare it under "vars".')}`,
            };
        }
      }
    }
  },
};
