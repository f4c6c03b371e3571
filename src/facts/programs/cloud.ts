import { flowOf, Mark, type Flow } from '../flow.js';
import { sqlStatements } from '../sql.js';
import type { Call, Program, Programs } from './call.js';
import { copyBetween, runOnHost } from './network.js';
import { afterVerb } from './wrappers.js';

const REMOVAL = '... delete|destroy|terminate|purge|rm|remove|delete-*|*:delete|*:destroy';
const HEROKU_OPTIONS = 'a|app= r|remote= s|size= e|env= type=';

function cloud(destroys = REMOVAL, more: Program = {}): Program {
  return { family: 'cloud', groups: '', ...more, traits: { destroys, ...more.traits } };
}

/** `cp`, `mv` and `sync` between this machine and a bucket. */
function storage(scheme: string): (call: Call) => Flow {
  return (call) => {
    const words = [...call.subcommand, ...call.operands];
    const at = words.slice(0, 2).findIndex((word) => /^(cp|mv|sync|rsync|copy|copyto|move|put)$/.test(word));
    return at < 0 ? flowOf([]) : copyBetween(call, words.slice(at + 1), scheme, true);
  };
}

function infrastructure(destroys: string, options = ''): Program {
  return {
    family: 'infrastructure',
    groups: 'state workspace stack',
    options,
    style: 'go',
    traits: { destroys },
  };
}

/** Applying a saved plan asks no question, so the plan's `-destroy` carries over to it. */
function terraform(call: Call): void {
  const inDirectory = (name: string) =>
    /^[/~]/.test(name) ? name : `${call.value('--chdir') ?? '.'}/${name}`;
  const saved = call.value('--out');
  if (saved && call.has('--destroy')) call.write(inDirectory(saved), flowOf([], undefined, Mark.destroyPlan));
  if (call.subcommand[0] !== 'apply') return;
  const plans = call.operands.flatMap(
    (name) => call.analysis.contentsOf(inDirectory(name), call.scope) ?? [],
  );
  if (flowOf(plans).marks & Mark.destroyPlan) call.trait('destroys');
}

/** `heroku run` takes its own options from anywhere in the line, and gives the rest to a shell on a dyno. */
function heroku(call: Call): Flow | undefined {
  const [verb = ''] = call.subcommand;
  if (!/^run(:detached)?$/.test(verb)) return undefined;
  call.parse(call.args.slice(call.args.indexOf(verb) + 1), { options: HEROKU_OPTIONS, stopsAt: 1 });
  const script = call.operands.join(' ').replace(/ (-[ar]|--app|--remote)[ =]\S+/g, '');
  return call.startScript(script, call.scope.elsewhere('host'));
}

/** Services in the cloud, and the tools that build them from code. */
export const CLOUD: Programs = {
  aws: cloud(
    `* delete*|terminate-*|deregister-*|purge-*|batch-delete-*|schedule-key-deletion|close-account|remove-*|stop-logging,
     s3 rm|rb, s3 sync --delete`,
    {
      groups: '*',
      options: `profile= region= output= endpoint-url= query= color= ca-bundle= cli-read-timeout= cli-connect-timeout= exclude=
        include= acl= sse= storage-class= content-type= cache-control=`,
      traits: {
        'prints-credential': `configure export-credentials, configure get *secret*|*token*, secretsmanager get-secret-value,
          ssm get-parameter* --with-decryption, ecr get-login-password, iam create-access-key, sts get-session-token`,
      },
      describe: storage('s3'),
    },
  ),
  gcloud: cloud(
    '... delete|destroy !config|read|describe|list, storage rm, storage rsync --delete-unmatched-destination-objects',
    {
      options:
        'project= account= configuration= format= filter= zone= region= verbosity= impersonate-service-account= command=',
      traits: {
        'prints-credential': 'auth ... print-access-token|print-identity-token, secrets versions access',
      },
      describe: (call) => runOnHost(call, '--command') ?? storage('gs')(call),
    },
  ),
  gsutil: cloud('rm|rb, rsync -d', { options: 'o= h= x=', describe: storage('gs') }),
  bq: cloud('rm', {
    family: 'database',
    describe(call) {
      if (call.subcommand[0] === 'query') call.fact.statements = sqlStatements(call.operands.join(' '));
    },
  }),
  az: cloud('... delete|purge|delete-batch|remove !extension|alias|config', {
    options: 'n|name= g|resource-group= subscription= query= o|output= f|file= s|source=',
    describe(call) {
      if (call.operands.some((word) => word.startsWith('upload')))
        call.analysis.connect('', 'azure', call.readAll(call.values('--file', '--source'), true));
    },
    traits: {
      'prints-credential': 'account get-access-token, keyvault secret show, storage account keys list',
    },
  }),
  azd: cloud('down'),
  azcopy: cloud('remove|rm, sync --delete-destination=true'),
  nomad: cloud('stop, job stop, ... delete|purge', { style: 'go' }),
  's3cmd s5cmd mc': cloud('rm|rb|del, sync|mirror --delete-removed|--delete|--remove', {
    describe: storage('s3'),
  }),
  rclone: cloud('purge|delete|deletefile|sync', {
    options: 'n|dry-run exclude= include= config=',
    describe: storage('rclone'),
  }),
  'doctl linode-cli hcloud oci ibmcloud scw vultr-cli openstack eksctl kops civo databricks': cloud(),
  heroku: cloud('destroy|*:destroy|pg:reset', {
    options: HEROKU_OPTIONS,
    describe: heroku,
    traits: { 'prints-credential': 'auth:token, config' },
  }),
  'fly flyctl': cloud('... destroy|delete', {
    options: 'a|app= C|command=',
    traits: { 'prints-credential': 'auth token' },
    describe: (call) => runOnHost(call, '--command'),
  }),
  'vercel netlify render': cloud(`${REMOVAL}, down`),
  railway: cloud(`${REMOVAL} !run|local, down`, {
    describe: afterVerb(['run', 'local'], 's|service= e|environment= p|project='),
  }),
  firebase: cloud('*:delete|database:remove|hosting:disable'),
  wrangler: cloud('... delete', {
    options: 'command=',
    describe(call) {
      if (call.has('--command') && call.has('--remote'))
        call.fact.statements = sqlStatements(call.value('--command') ?? '');
    },
  }),
  vault: cloud('delete, kv delete|destroy, kv metadata delete, secrets|auth disable', {
    traits: { 'prints-credential': 'read, kv get, print token' },
  }),
  'op doppler': {
    groups: '',
    traits: { 'prints-credential': 'read, item get, secrets !--only-names' },
    describe: afterVerb(['run'], 'env-file= p|project= c|config= command|call='),
  },
  'terraform tofu terragrunt': {
    ...infrastructure(
      '... destroy|destroy-all, ... apply --destroy|--auto-approve, apply *destroy*, taint, state rm|push, workspace delete, force-unlock',
      'var= var-file= target= out=',
    ),
    describe: terraform,
  },
  pulumi: infrastructure('destroy|down, stack rm, state delete, up --yes|-y', 's|stack= C|cwd='),
  'cdk aws-cdk cdktf sst serverless sls sam amplify copilot-cli vagrant':
    infrastructure('... destroy|remove|delete'),
};
