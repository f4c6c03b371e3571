import { flowOf, type Flow } from '../flow.js';
import { sqlStatements } from '../sql.js';
import type { Call, Program, Programs } from './call.js';
import { copyBetween } from './network.js';
import { afterVerb } from './wrappers.js';

const REMOVAL = '... delete|destroy|terminate|purge|rm|remove|delete-*|*:delete|*:destroy';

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
        'project= account= configuration= format= filter= zone= region= verbosity= impersonate-service-account=',
      traits: {
        'prints-credential': 'auth ... print-access-token|print-identity-token, secrets versions access',
      },
      describe: storage('gs'),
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
  's3cmd s5cmd mc': cloud('rm|rb|del, sync|mirror --delete-removed|--delete|--remove', {
    describe: storage('s3'),
  }),
  rclone: cloud('purge|delete|deletefile|sync', {
    options: 'n|dry-run exclude= include= config=',
    describe: storage('rclone'),
  }),
  'doctl linode-cli hcloud oci ibmcloud scw vultr-cli openstack eksctl kops civo databricks': cloud(),
  heroku: cloud('destroy|*:destroy|pg:reset', {
    options: 'a|app=',
    traits: { 'prints-credential': 'auth:token, config' },
  }),
  'fly flyctl': cloud('... destroy|delete', { traits: { 'prints-credential': 'auth token' } }),
  'vercel netlify railway render': cloud(`${REMOVAL}, down`),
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
  'terraform tofu terragrunt': infrastructure(
    '... destroy|destroy-all, ... apply --destroy|--auto-approve, apply *destroy*, taint, state rm|push, workspace delete, force-unlock',
    'var= var-file= target= out=',
  ),
  pulumi: infrastructure('destroy|down, stack rm, state delete, up --yes|-y', 's|stack= C|cwd='),
  'cdk aws-cdk cdktf sst serverless sls sam amplify copilot-cli vagrant':
    infrastructure('... destroy|remove|delete'),
};
