import { flowOf, Mark, type Flow } from '../flow.js';
import { setOf } from '../text.js';
import type { Call, Program, Programs } from './call.js';
import { runCode } from './interpreters.js';
import { afterVerb, unwrap } from './wrappers.js';

function publisher(publishes: string, more: Program = {}): Program {
  return { family: 'package', groups: '', ...more, traits: { publishes, ...more.traits } };
}

/** Programs that we know, and that projects install from npm. */
const INSTALLED =
  setOf(`prisma drizzle-kit knex sequelize sequelize-cli typeorm mikro-orm supabase rimraf del-cli lerna changeset
  semantic-release release-it vsce cdk sst serverless sls wrangler vercel firebase dotenv cross-env node tsx hookgate`);

const execute = afterVerb(['exec', 'x', 'dlx'], 'p|package= c|call= w|workspace=');

function nodeManager(call: Call): Flow | undefined {
  const { program } = call.fact;
  const [verb = ''] = call.subcommand;
  if (verb === 'workspace') return unwrap(call, [program, ...call.args.slice(call.args.indexOf(verb) + 2)]);
  if (program === 'bun' && call.has('--eval', '--print')) return runCode(call, 'javascript');
  if (program !== 'npm') call.moveTo(call.value('--prefix'));
  if (/^(exec|x|dlx)$/.test(verb)) return execute(call);
  // All but npm run an installed program by its bare name.
  const name = verb === 'run' ? (call.operands[0] ?? '') : verb;
  if (/^db:(reset|drop|wipe)$/.test(name)) {
    call.fact.family = 'database';
    call.trait('destroys');
  }
  const isInstalled = program !== 'npm' && INSTALLED.has(name);
  return isInstalled ? unwrap(call, call.args.slice(call.args.indexOf(name))) : undefined;
}

function deno(call: Call): Flow | undefined {
  const [verb] = call.subcommand;
  if (verb === 'eval') call.options.set('--eval', call.operands.slice(0, 1));
  const [script = ''] = call.operands;
  if (verb === 'run' && /^https?:/.test(script)) call.runsUnseen(call.analysis.connect(script, 'https'));
  return verb === 'eval' || (verb === 'run' && script === '-') ? runCode(call, 'javascript') : undefined;
}

const runsInEnvironment = afterVerb(
  ['run', 'exec'],
  'with= p|python= n|name= prefix= project= directory= env-file= extra= group= package= from=',
);

/** Package managers and build tools. */
export const PACKAGES: Programs = {
  'npm pnpm yarn bun': publisher(
    `publish|pub|unpublish|deprecate, npm publish, workspaces ... publish, dist-tag add|rm, owner add|rm, run publish|release,
     release`,
    {
      options:
        'w|workspace= F|filter= C|dir|cwd|prefix= registry= tag= access= otp= loglevel= userconfig= e|eval= print=',
      traits: {
        'stops-guard': 'uninstall|remove|rm|un|unlink ... hookgate, global remove ... hookgate',
        'prints-credential': 'token create, config get *_auth*',
      },
      describe: nodeManager,
    },
  ),
  deno: publisher('publish', { describe: deno }),
  'lerna changeset jsr vsce ovsx nx rush': publisher('publish|unpublish, release !--skip-publish', {
    describe: afterVerb(['exec'], 'scope= ignore= concurrency='),
  }),
  'semantic-release release-it np': publisher('!--version !-d'),
  goreleaser: publisher('release !--snapshot'),
  'twine setup.py': publisher('... upload'),
  'uv poetry pdm hatch flit maturin': publisher('publish|upload', {
    groups: 'tool',
    options: 'C|directory= project=',
    describe: runsInEnvironment,
  }),
  'conda mamba micromamba brew': {
    groups: '',
    traits: { 'stops-guard': 'services stop|kill ... hookgate, uninstall|remove ... hookgate' },
    describe: (call) => runsInEnvironment(call) ?? flowOf([], undefined, Mark.local),
  },
  bundle: { groups: '', describe: runsInEnvironment },
  cargo: publisher('publish|yank !-n, +*|workspaces|ws publish, release --execute', {
    options: 'p|package= bin= test= example= features= manifest-path=',
    groups: '',
  }),
  gem: publisher('push|yank'),
  'mvn mvnw': publisher('... deploy|deploy:*|release:perform'),
  'gradle gradlew sbt': publisher(
    '... publish|*:publish|publishPlugins|publishSigned|publishAll*|publishToSonatype|publishToMavenCentral',
  ),
  'dotnet nuget': publisher('nuget push|delete, push|delete', {
    describe: (call) =>
      call.subcommand[0] === 'ef' ? unwrap(call, ['dotnet-ef', ...call.operands]) : undefined,
  }),
  'dart flutter': publisher('pub publish !-n'),
  pod: publisher('trunk push|delete'),
  'cabal stack anaconda conan': publisher('upload'),
  mix: {
    family: 'database',
    groups: '',
    traits: { publishes: 'hex.publish', destroys: 'ecto.drop|ecto.reset' },
  },
};
