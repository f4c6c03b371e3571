import { deliver, flowOf, Mark, type Flow } from '../flow.js';
import type { Scope } from '../scope.js';
import { lastSegment, splitOnce } from '../text.js';
import type { Call, Program, Programs } from './call.js';
import { destinationOf } from './files.js';
import { namesGuard } from './processes.js';

const DOCKER_OPTIONS = `H|host= context= config= log-level= file= p|project-name= profile= env-file= project-directory= filter=
  format= v|volumes a|all f|force`;
const COMPOSE_OPTIONS = DOCKER_OPTIONS.replace(' f|force', '').replace(' file=', ' f|file=');
const RUN_OPTIONS = `v|volume= mount= w|workdir= e|env= env-file= u|user= p|publish= name= net|network= entrypoint= platform= l|label=
  h|hostname= m|memory= cpus= gpus= add-host= cap-add= cap-drop= device= restart= pull= tmpfs= shm-size= security-opt= pid= ipc=
  ulimit= volumes-from= link= dns= index= log-driver= health-cmd=`;

/** Images whose entry point is a tool, by the last part of their name. */
const TOOL_IMAGES =
  /^(terraform|opentofu|terragrunt|pulumi|aws-cli|kubectl|helm|rclone|mc|doctl|flyctl|git)$/;

function entryPointOf([image = '', first = '']: string[]): string[] {
  const name = lastSegment(image).replace(/[:@].*/, '');
  const tool = name.replace(/^open|-cli$/, '');
  return TOOL_IMAGES.test(name) && first !== tool && !/^(\/|(ba)?sh$)/.test(first) ? [tool] : [];
}

function addMounts(call: Call, scope: Scope): void {
  const field = (mount: string, names: string) => new RegExp(`(?:^|,)(?:${names})=([^,]*)`).exec(mount)?.[1];
  const pairs = [
    ...call.values('--volume').map((volume) => volume.split(':')),
    ...call
      .values('--mount')
      .map((mount) => [field(mount, 'source|src'), field(mount, 'target|dst|destination')]),
  ];
  const directories = pairs.flatMap(([source = '', inside]) =>
    inside && /^\w[\w.-]*$/.test(source) && !/cache|node_modules/.test(source)
      ? [inside.replace(/\/$/, '')]
      : [],
  );
  if (directories.length > 0) scope.volumes = { directories, mountedBy: call.fact };
  scope.mounts = pairs.flatMap(([source = '', inside]): [string, string][] => {
    const local = /^[./~]/.test(source) ? call.analysis.pathOf(source, call.scope) : undefined;
    return local && inside ? [[inside.replace(/\/$/, ''), local]] : [];
  });
}

/** `cp` between this machine and a container, whose side is written `name:path`. */
function copy(call: Call): Flow {
  const [source = '', target = ''] = call.operands;
  if (source.includes(':')) call.write(destinationOf(call, splitOnce(source, ':')[1] ?? '', target));
  else if (!lastSegment(source).startsWith('.env')) deliver(call.read(source, true), 'file');
  return flowOf([]);
}

function docker(call: Call): Flow {
  const isCompose = call.fact.program.endsWith('compose') || call.args.slice(0, 5).includes('compose');
  if (isCompose) call.parse(call.args, { options: COMPOSE_OPTIONS, groups: 'compose' });
  const verb = call.subcommand.at(-1) ?? '';
  if (/^(stop|kill|rm|pause)$/.test(verb) && call.operands.some((word) => namesGuard(call, word)))
    call.trait('stops-guard');
  if (verb === 'cp') return copy(call);
  if (verb !== 'run' && verb !== 'exec') return flowOf([]);

  call.parse(call.args.slice(call.args.indexOf(verb) + 1), { options: RUN_OPTIONS, stopsAt: 1 });

  const scope = call.scope.elsewhere('container');
  addMounts(call, scope);
  scope.cwd = call.value('--workdir');
  const entryPoint =
    verb === 'run' && !call.has('--entrypoint') ? entryPointOf(call.operands) : call.values('--entrypoint');
  const command = [...entryPoint, ...call.operands.slice(1)].filter(Boolean);
  // Words that start with an option go to the image's own entry point, which we do not know.
  return command[0]?.startsWith('-') ? flowOf([]) : call.start(command, scope);
}

function kubectl(call: Call): Flow {
  const [verb] = call.subcommand;
  if (verb === 'cp') return copy(call);
  if (verb === 'exec' || verb === 'run') {
    const at = call.args.indexOf('--');
    return call.start(at < 0 ? [] : call.args.slice(at + 1), call.scope.elsewhere('container'));
  }
  const kinds = splitOnce(call.operands[0] ?? '', '/')[0].split(',');
  // A pod or a job that is deleted by name is replaced, or has finished. In production even that is felt.
  if (
    verb === 'delete' &&
    kinds.every((kind) => /^(po|pods?|jobs?)$/.test(kind)) &&
    !call.has('--all', '--all-namespaces', '--selector') &&
    !call.values('--namespace', '--context').some((name) => name.includes('prod'))
  )
    call.trait('scratch-target');
  const showsSecret =
    verb === 'get' &&
    kinds.some((kind) => /^secrets?$/.test(kind)) &&
    /^(yaml|json)$|\.data/.test(call.value('--output') ?? '');
  return flowOf([], undefined, showsSecret ? Mark.credential : 0);
}

/** A development stack. The words after one of `verbs` run in its main container. */
function stack(destroys: string, verbs: RegExp): Program {
  return {
    family: 'container',
    options: 'v|volumes',
    groups: '',
    traits: { destroys },
    describe(call) {
      const [verb = '', ...rest] = call.args;
      if (!verbs.test(verb)) return undefined;
      return call.start(verb === 'exec' ? rest : call.args, call.scope.elsewhere('container'));
    },
  };
}

export const CONTAINERS: Programs = {
  'docker podman nerdctl docker-compose podman-compose': {
    family: 'container',
    options: DOCKER_OPTIONS,
    groups: 'compose container volume system image network stack service builder buildx swarm machine',
    traits: {
      destroys: `volume rm|remove|prune, system prune --volumes|--all, system|machine reset, machine rm, compose down|rm --volumes,
        down|rm --volumes, container rm|remove --volumes, stack|service rm|remove|down, swarm leave`,
      publishes: 'push, image|compose|manifest push, build --push, buildx build|bake --push',
    },
    describe: docker,
  },
  sail: stack('down|rm --volumes', /^(artisan|php|npx|mysql|psql)$/),
  'ddev lando wp-env': stack(
    'delete|destroy, stop --remove-data|-R',
    /^(exec|artisan|php|drush|wp|mysql|psql)$/,
  ),
  'colima limactl orb orbctl rdctl multipass lxc incus': {
    family: 'container',
    options: 'p|profile=',
    groups: '',
    traits: {
      destroys: 'delete|remove|rm|purge|reset|factory-reset, disk delete|remove|rm, storage volume delete',
    },
  },
  'kubectl oc k kubecolor': {
    family: 'kubernetes',
    options: `n|namespace= context= kubeconfig= cluster= user= s|server= token= as= as-group= request-timeout= v= l|selector= o|output=
      f|filename= k|kustomize= c|container= replicas= grace-period= timeout= field-selector= A|all-namespaces`,
    groups: 'config rollout auth',
    traits: {
      destroys: 'delete|drain, scale --replicas=0, replace --force, apply --prune',
      'prints-credential': 'config view --raw|--flatten, create token',
    },
    describe: kubectl,
  },
  'helm helmfile': {
    family: 'kubernetes',
    options: 'n|namespace= kube-context= kubeconfig= f|values= e|environment= set=',
    groups: 'repo plugin',
    traits: { destroys: 'uninstall|delete|del|un|destroy', publishes: 'push' },
  },
  'argocd flux velero istioctl linkerd kubeadm kind k3d': {
    family: 'kubernetes',
    groups: '',
    traits: { destroys: '... delete|uninstall, reset' },
  },
  minikube: {
    family: 'kubernetes',
    groups: '',
    traits: { destroys: 'delete' },
    describe: (call) =>
      call.subcommand[0] === 'kubectl'
        ? call.start([
            'kubectl',
            ...call.args
              .slice(call.args.indexOf('kubectl') + 1)
              .filter((word, at) => at > 0 || word !== '--'),
          ])
        : flowOf([], undefined, Mark.local),
  },
};
