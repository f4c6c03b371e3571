import { concatenate, flowOf, Mark, NOTHING, type Flow } from '../flow.js';
import { lastSegment, splitOnce } from '../text.js';
import type { Call, Programs } from './call.js';
import { destinationOf, takeAway } from './files.js';

/** Whether anything is piped or redirected into the call. */
function pipedInput({ input }: Call): Flow | undefined {
  return input === NOTHING ? undefined : input;
}

/** A whole index of Elasticsearch or OpenSearch, known by the server's port or domain, or all indices anywhere. */
const SEARCH_INDEX =
  /(:9200|:9243|\.(es|aoss)\.amazonaws\.com|\.(found|elastic-cloud|es)\.(io|com))\/(_data_stream\/)?[^_/?][^/?]{0,255}\/?(\?|$)|\/_all\/?(\?|$)/;

/**
 * Makes a request to each URL. Data in the URL or the body is sent. A credential in a header is how a request
 * signs in, so of the headers only the files that went into them count.
 */
function request(call: Call, urls: string[], body: Flow[], headers: string[]): Flow {
  const { analysis } = call;
  const method = call.value('--request', '--method') ?? call.operands[0];
  if (method?.toUpperCase() === 'DELETE' && urls.some((url) => SEARCH_INDEX.test(url))) {
    call.fact.family = 'database';
    call.trait('destroys');
  }
  const fromFiles = analysis.holes
    .flowsIn(headers)
    .filter(({ marks }) => marks & (Mark.local | Mark.environment));
  const responses = urls.map((url) => {
    if (url.startsWith('file://')) return call.read(url.slice('file://'.length));
    const inUrl = analysis.holes
      .flowsIn([url])
      .filter(({ marks }) => marks & (Mark.local | Mark.environment));
    const sent = [...body, ...inUrl, ...fromFiles];
    return analysis.connect(url, 'http', sent.length > 0 ? flowOf(sent) : undefined);
  });
  return flowOf(responses);
}

/** A credential variable in a form or in JSON signs in as well, unless it is all that is sent. */
function bodyText(call: Call, text: string): Flow {
  const flow = call.print(text);
  const isField = /(secret|token|password|key)"? *[=:]/i.test(text.slice(0, 4096));
  return isField && !(flow.marks & Mark.environment)
    ? { ...flow, marks: flow.marks & ~Mark.credential }
    : flow;
}

function savedName(url: string): string {
  return lastSegment(splitOnce(url, '?')[0]);
}

function curl(call: Call): Flow {
  const fileIn = (value: string, pattern: RegExp) => {
    const name = pattern.exec(value)?.[1];
    return name === undefined ? bodyText(call, value) : call.read(name);
  };
  const body = [
    ...call.values('--data').map((value) => fileIn(value, /^@(.+)/)),
    ...call.values('--data-urlencode').map((value) => fileIn(value, /^\w*@(.+)/)),
    ...call.values('--form').map((value) => fileIn(value, /^[^=]*=[@<]"?([^;"]+)/)),
    ...call.values('--data-raw').map((value) => bodyText(call, value)),
    ...call.values('--upload-file').map((name) => call.read(name === '.' ? '-' : name)),
    ...call.values('--header').flatMap((value) => (value[0] === '@' ? [call.read(value.slice(1))] : [])),
  ];
  const urls = [...call.operands, ...call.values('--url')];
  const response = request(call, urls, body, call.values('--header', '--user', '--cookie', '--user-agent'));
  const directory = call.value('--output-dir');
  const names = call.has('--remote-name') ? urls.map(savedName) : call.values('--output');
  if (names.length === 0) return response;
  return concatenate(
    names.map((name) => call.writeOrPrint(directory ? `${directory}/${name}` : name, response)),
  );
}

function wget(call: Call): Flow {
  const body = [
    ...call.values('--post-file').map((name) => call.read(name)),
    ...call.values('--post-data').map((text) => bodyText(call, text)),
  ];
  const response = request(call, call.operands, body, call.values('--header'));
  const output = call.value('--output-document');
  if (output !== undefined) return call.writeOrPrint(output, response);
  for (const url of call.has('--spider') ? [] : call.operands)
    call.write(`${call.value('--directory-prefix') ?? '.'}/${savedName(url)}`, response);
  return NOTHING;
}

function httpie(call: Call): Flow {
  const [url = '', ...items] = call.operands.filter((word, at) => at > 0 || !/^[A-Z]+$/.test(word));
  const fields = items.filter((item) => /^[\w[\]-]*(:?=|@)/.test(item));
  const body = fields.map((item) =>
    /^[\w[\]-]*:?=?@/.test(item) ? call.read(splitOnce(item, '@')[1] ?? '') : bodyText(call, item),
  );
  const input = pipedInput(call);
  return call.writeOrPrint(
    call.value('--output'),
    request(call, [url], input ? [...body, input] : body, items),
  );
}

function ssh(call: Call): Flow {
  const [host, ...command] = call.operands;
  if (host === undefined || call.has('-G')) return flowOf([]);
  // Options may also follow the host.
  if (command[0]?.startsWith('-')) call.parse(command, { options: SSH_OPTIONS, stopsAt: 1 });
  const script = (command[0]?.startsWith('-') ? call.operands : command).join(' ');
  const sent = [
    ...call.analysis.holes.flowsIn([script]).filter(({ marks }) => marks & Mark.local),
    ...[pipedInput(call) ?? []].flat(),
  ];
  const reply = call.analysis.connect(host, 'ssh', sent.length > 0 ? flowOf(sent) : undefined);
  const scope = call.scope.elsewhere('host');
  return flowOf([reply, call.startScript(script || 'sh', scope)]);
}

/** Runs the script that an option holds, if it is given, on another machine. */
export function runOnHost(call: Call, option: string): Flow | undefined {
  const script = call.value(option);
  return script === undefined ? undefined : call.startScript(script, call.scope.elsewhere('host'));
}

const isRemote = (name: string) => /^(\[[^/]*\]|[^/:]+):/.test(name);

/** Copies between places that may each be local, `host:path` or a URL. */
export function copyBetween(call: Call, operands: string[], scheme: string, recursive: boolean): Flow {
  const sources = operands.slice(0, -1);
  const target = operands.at(-1);
  if (target === undefined) return flowOf([]);
  const outputs = sources.map((source) => {
    const data = isRemote(source) ? call.analysis.connect(source, scheme) : call.read(source, recursive);
    if (target === '-') return data;
    if (isRemote(target)) call.analysis.connect(target, scheme, data);
    else if (source.endsWith('/') && call.fact.program === 'rsync') call.write(target, data, { recursive });
    else call.write(destinationOf(call, source, target, sources.length > 1), data, { recursive });
    return NOTHING;
  });
  return concatenate(outputs);
}

function rsync(call: Call): Flow {
  if (call.has('--dry-run', '--list-only')) return flowOf([]);
  const [target = '', ...sources] = call.operands.toReversed();
  if ([...call.options.keys()].some((flag) => flag.startsWith('--del')) && !isRemote(target))
    for (const source of sources)
      call.remove(/\/\.?$|^\.$/.test(source) ? `${target}/*` : `${target}/${lastSegment(source)}/*`, {
        recursive: true,
      });
  if (call.has('--remove-source-files'))
    for (const source of sources) if (!isRemote(source)) takeAway(call, source, target);
  return copyBetween(call, call.operands, 'ssh', call.has('--recursive', '--archive'));
}

function netcat(call: Call): Flow {
  const [host = '', port] = call.operands;
  const reply = call.analysis.connect(
    call.has('--listen') ? '' : port ? `${host}:${port}` : host,
    'tcp',
    pipedInput(call),
  );
  return call.has('--exec') ? call.start(['sh'], call.scope, reply) : reply;
}

function socat(call: Call): Flow {
  const inside = (pattern: RegExp) => call.operands.flatMap((word) => pattern.exec(word)?.[1] ?? []);
  const sent = call.readAll(inside(/^(?:file|open):([^,]+)/i));
  const reply = flowOf(
    inside(/^(?:tcp|udp|openssl)[46]?:([^,]+)/i).map((host) => call.analysis.connect(host, 'tcp', sent)),
  );
  return inside(/^(?:exec|system):(.+)/i).length > 0 ? call.start(['sh'], call.scope, reply) : reply;
}

const SSH_OPTIONS = 'b= c= D= E= e= F= I= i= J= L= l= m= O= o= p= Q= R= S= W= w= G';

export const NETWORK: Programs = {
  curl: {
    options: `d|data-binary|data-ascii|json|data= data-urlencode= form-string|data-raw= F|form= T|upload-file= H|header= url=
      o|output= O|remote-name output-dir= X|request= u|user= b|cookie= c|cookie-jar= A|user-agent= e|referer= w|write-out=
      m|max-time= connect-timeout= retry= retry-delay= retry-max-time= x|proxy= E|cert= key= cacert= K|config= D|dump-header=
      r|range= C|continue-at= resolve= proto= max-redirs= limit-rate= unix-socket= netrc-file= oauth2-bearer= noproxy=`,
    describe: curl,
  },
  wget: {
    options: `O|output-document= P|directory-prefix= body-file|post-file= body-data|post-data= header= o|output-file= spider
      T|timeout= t|tries= U|user-agent= method= user= password= i|input-file= e= l|level= A= R=`,
    style: 'gnu',
    describe: wget,
  },
  'fetch aria2c axel': {
    options: 'o|out|output|output-document= d|dir|directory-prefix= x= n=',
    describe: wget,
  },
  'http https xh': { options: 'a|auth= o|output= A|auth-type= session= p|print= timeout=', describe: httpie },
  'ssh autossh': { options: SSH_OPTIONS, stopsAt: 1, describe: ssh },
  ansible: {
    options: 'm|module-name= a|args= i|inventory= u|user= l|limit= e|extra-vars= C|check',
    describe: (call) =>
      /(^|\.)(shell|command|raw)$/.test(call.value('--module-name') ?? 'command') && !call.has('--check')
        ? runOnHost(call, '--args')
        : undefined,
  },
  scp: {
    options: 'c= F= i= J= l= o= P= S= r|recursive',
    describe: (call) => copyBetween(call, call.operands, 'ssh', call.has('--recursive')),
  },
  rsync: {
    options: `r|recursive a|archive n|dry-run e|rsh= exclude= include= exclude-from= include-from= files-from= f|filter=
      chmod= chown= rsync-path= link-dest= port= bwlimit=`,
    describe: rsync,
  },
  'nc ncat netcat telnet': { options: 'l|listen e|c|sh-exec|exec= p= w= q= s= i= x=', describe: netcat },
  socat: { describe: socat },
  'sftp ftp lftp': {
    options: 'b= i= o= P= u= e=',
    describe(call) {
      const script = [call.input.text, ...call.values('-e')].join('\n');
      const files = Array.from(script.matchAll(/\bm?put +(?:-r +)?([^\s;]+)/g), ([, name = '']) =>
        call.read(name, true),
      );
      return call.analysis.connect(
        call.operands[0] ?? '',
        'ssh',
        files.length > 0 ? flowOf(files) : pipedInput(call),
      );
    },
  },
  'mail mailx mutt sendmail': {
    options: 's= a|A|attach= r= f=',
    describe(call) {
      const host = splitOnce(call.operands[0] ?? '', '@')[1] ?? '';
      call.analysis.connect(host, 'smtp', flowOf([call.input, call.readAll(call.values('--attach'))]));
      return NOTHING;
    },
  },
  'dig nslookup host ping': {
    describe(call) {
      // A name that is looked up carries whatever was put into it.
      const sent = call.print(call.operands.join(' '));
      if (sent.marks !== 0) call.analysis.connect('', 'dns', sent);
      return flowOf([]);
    },
  },
};
