import { compileSaga } from '../../compile/compile';
import { diffManifests } from '../../contract/manifest/diff';
import { Exit, type Output, table } from '../output';

export function diffFiles(before: string, after: string, output: Output): void {
  const changes = diffManifests(compileSaga(before).manifest, compileSaga(after).manifest);
  const dangers = changes.filter(({ risk }) => risk === 'endangers').length;
  const verdict =
    dangers > 0 ? `${dangers} of ${changes.length} changes endanger open runs.` : 'No change endangers open runs.';
  const lines = [
    table(changes.map(({ risk, subject, message }) => [risk, subject, message])),
    `${verdict} Handlers' code is not compared.`,
  ];
  output.result({ changes }, () => lines.filter(Boolean).join('\n\n'), dangers > 0 ? Exit.notPassed : Exit.ok);
}
