import { flowOf, Mark, type Flow } from '../flow.js';
import { splitOnce } from '../text.js';
import type { Call, Programs } from './call.js';

function github(call: Call): Flow {
  const name = call.subcommand.join(' ');
  const uploads =
    name === 'gist create' ? call.operands : name === 'release upload' ? call.operands.slice(1) : undefined;
  const fields = call.values('--field').flatMap((field) => splitOnce(field, '=@')[1] ?? []);
  const sent = [...call.values('--body-file', '--input'), ...fields].map((file) => call.read(file));
  if (uploads) sent.push(call.readAll(uploads));
  if (!name.startsWith('secret'))
    sent.push(...call.analysis.holes.flowsIn(call.values('--body')).filter(({ marks }) => marks !== 0));
  if (sent.length > 0) {
    call.analysis.connect(call.fact.program === 'gh' ? 'github.com' : 'gitlab.com', 'https', flowOf(sent));
    // Issues and pull requests go to the repository that the call is made in.
    if (!uploads && !call.has('--repo') && !name.startsWith('api'))
      Object.assign(call.analysis.facts.network.at(-1) ?? {}, { gitRemote: true });
  }
  return flowOf([], undefined, name.startsWith('api') ? Mark.download : 0);
}

/** The command-line clients of GitHub and GitLab. */
export const FORGES: Programs = {
  'gh glab': {
    family: 'repository',
    options:
      'R|repo= X|method= b|body= t|title= F|body-file= field= f|raw-field= input= H|header= d|desc= q|jq= json= n|notes=',
    groups: '*',
    traits: {
      destroys: `repo delete|archive, release|secret|issue|variable|ssh-key delete, api --method=DELETE|--method=delete,
        api --method=PATCH|--method=patch --field=force=true|--raw-field=force=true, repo edit --visibility=public, repo sync --force`,
      publishes: 'release create !--draft',
      'prints-credential': 'auth token, auth status --show-token|--title',
    },
    describe(call) {
      // `-F` names a file for most subcommands, and a field for `api`.
      if (call.subcommand[0] === 'api') {
        call.options.set('--field', call.values('--field', '--body-file'));
        call.options.delete('--body-file');
        if (call.values('--field').length === 0) call.options.delete('--field');
      }
      return github(call);
    },
  },
};
