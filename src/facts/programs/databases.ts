import { flowOf, type Flow } from '../flow.js';
import { hasHole } from '../holes.js';
import { mongoStatements, sqlStatements } from '../sql.js';
import type { Call, Program, Programs } from './call.js';

function noteStatements(call: Call, scripts: string[], kindsOf = sqlStatements): Flow {
  const texts = [
    ...scripts,
    ...[call.input, ...call.values('--file').map((name) => call.read(name))].map(({ text }) => text ?? ''),
  ];
  const statements = new Set(texts.flatMap(kindsOf));
  if (statements.size > 0) call.fact.statements = [...statements];
  return flowOf([]);
}

/** A client that takes statements through `--command`, `--file` or its input. */
function client(options: string, kindsOf = sqlStatements): Program {
  return {
    family: 'database',
    options,
    describe: (call) => noteStatements(call, call.values('--command'), kindsOf),
  };
}

/** A tool of which these command lines drop or empty a database. */
function tool(destroys: string, options?: string): Program {
  return { family: 'database', options, traits: { destroys } };
}

function fileDatabase(call: Call): Flow {
  const [file = ':memory:', ...scripts] = call.operands;
  const path = call.analysis.pathOf(file, call.scope);
  if (file === ':memory:' || (path && call.analysis.territory.locate(path) === 'temporary'))
    call.trait('scratch-target');
  noteStatements(call, [...scripts, ...call.values('--command')]);
  if (file === ':memory:') return flowOf([]);
  if (call.fact.statements?.some((kind) => !/^(select|pragma|explain|with)$/.test(kind))) call.write(file);
  return flowOf([call.read(file)]);
}

function redis(call: Call): Flow {
  const [verb, ...keys] = call.operands;
  const verbs = verb === undefined ? (call.input.text?.match(/^[ \t]*\w+/gm) ?? []) : [verb];
  const kinds = verbs.map((each) => each.trim().toLowerCase());
  // Keys that another command lists are a sweep, however few they turn out to be.
  const isSweep = keys.some(hasHole) && call.scope.via.includes('xargs');
  if (kinds.length > 0)
    call.fact.statements = [
      ...new Set(kinds.map((kind) => (isSweep && /^(del|unlink)$/.test(kind) ? 'delete all' : kind))),
    ];
  return flowOf([]);
}

export const DATABASES: Programs = {
  'psql pgcli': client('c|command= f|file= h|host= p|port= U|username= d|dbname= v|set= o|output= F= P='),
  'mysql mariadb mycli cockroach': client(
    'e|execute|command= h|host= P|port= p|password? u|user= D|database= S|socket= url=',
  ),
  cqlsh: client('e|execute|command= f|file= u= p= k='),
  'clickhouse clickhouse-client snowsql snow': client('q|query|command= h|host= u|user= d|database='),
  sqlcmd: client('Q|q|command= i|file= S= U= P= d='),
  'mongo mongosh': client('eval|command= f|file= host= port= u|username= p|password=', mongoStatements),
  'sqlite sqlite3 duckdb litecli': {
    family: 'database',
    options: 'c|cmd|command= init|file= separator=',
    style: 'go',
    describe: fileDatabase,
  },
  'redis-cli valkey-cli keydb-cli': {
    family: 'database',
    options: 'h= p= a|pass= n= u= s= user= pattern= r= i=',
    describe: redis,
  },
  'dropdb dropuser pg_dropcluster pg_resetwal': tool('!--version'),
  pg_restore: tool('--clean', 'c|clean d|dbname= h= U= p= f='),
  mongorestore: tool('--drop'),
  mysqladmin: tool('... drop', 'u= h= P= p|password?'),
  etcdctl: tool('... del --prefix|--from-key'),
  influx: tool('delete, bucket|org delete'),
  'kafka-topics kafka-topics.sh': tool('--delete'),
  rabbitmqctl: tool('purge_queue|delete_queue|delete_vhost|reset|force_reset', 'p|vhost= n|node='),
  wp: tool('db reset|drop|clean, site empty'),
  drush: tool('sql-drop|sql:drop'),
  prisma: {
    ...tool('migrate reset, db push --force-reset|--accept-data-loss'),
    describe: (call) => (call.operands[1] === 'execute' ? noteStatements(call, []) : undefined),
  },
  'rails rake': {
    family: 'database',
    traits: {
      destroys:
        '... db:drop*|db:reset|db:purge*|db:schema:load|db:migrate:reset|db:truncate_all|db:seed:replant',
      publishes: 'release',
    },
    describe(call) {
      if (call.scope.get('RAILS_ENV') === 'test' || call.args.includes('RAILS_ENV=test'))
        call.trait('scratch-target');
    },
  },
  'manage.py django-admin django': tool('flush|reset_db|reset_schema, migrate * zero'),
  artisan: tool('migrate:fresh|migrate:reset|migrate:refresh|db:wipe'),
  console: tool('doctrine:database:drop|doctrine:schema:drop'),
  'alembic flask': tool('... downgrade base'),
  'sequelize sequelize-cli': tool('db:drop|db:migrate:undo:all'),
  typeorm: tool('... schema:drop'),
  'mikro-orm': tool('schema:drop|schema:fresh|migration:fresh'),
  knex: tool('migrate:rollback --all'),
  'drizzle-kit': tool('push --force'),
  'flyway liquibase': tool('... clean|dropAll|drop-all'),
  'dbmate migrate goose diesel sqlx atlas dotnet-ef': {
    ...tool('... drop|reset, schema clean, ... down --all'),
    style: 'go',
  },
  'supabase turso pscale neonctl neon': tool('db reset, stop --no-backup, ... delete|destroy'),
};
