/** A short prefix counts only at the start of a word, which an escape or a colour code may precede. */
function word(prefix: string): string {
  return String.raw`${prefix}(?<=(?:^|[^A-Za-z0-9]|\\[nrt]|%[0-9A-F]{2}|[[;]\d{1,3}m)${prefix})`;
}

const END = '(?![A-Za-z0-9])';

/** Tokens that their issuers mark with a prefix. Each starts with a literal, for speed, and captures nothing. */
export const PROVIDER_TOKENS: Record<string, string> = {
  'hookgate-token': 'hookgate_[a-z]{3,12}_[0-9a-f]{64}',
  'github-token': String.raw`gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{40,}`,
  'gitlab-token': String.raw`gl(?:pat|dt|rt|ptt|cbt|oas)-[\w-]{20,}(?:\.[0-9a-z]{2}\.[0-9a-z]{9})?`,
  'aws-access-key': `${word('A[KS]IA')}[A-Z0-9]{16}${END}`,
  'anthropic-key': String.raw`sk-ant-[a-z]{2,8}\d\d-[\w-]{20,}`,
  'openai-key': String.raw`sk-(?:proj|svcacct|admin)-[\w-]{32,}`,
  'api-key': `${word('sk-')}(?:or-v1-)?[A-Za-z0-9]{32,}`,
  'stripe-key': `${word('[sr]k_')}(?:live|test)_[A-Za-z0-9]{20,}|whsec_[A-Za-z0-9+/]{32,}`,
  'slack-token': String.raw`xox[abeprs]-\d[A-Za-z0-9-]{18,}|xapp-\d-[A-Za-z0-9-]{20,}`,
  'google-key': String.raw`${word('AIza')}[\w-]{35}${END}|GOCSPX-[\w-]{28}|ya29\.[\w.-]{40,}`,
  'npm-token': `npm_[A-Za-z0-9]{36}${END}`,
  'pypi-token': String.raw`pypi-AgE[\w-]{50,}`,
  'rubygems-key': 'rubygems_[0-9a-f]{48}',
  'docker-token': String.raw`dckr_[po]at_[\w-]{27,}`,
  'huggingface-token': `${word('hf_')}[A-Za-z0-9]{34,40}${END}`,
  'groq-key': 'gsk_[A-Za-z0-9]{52}',
  'xai-key': 'xai-[A-Za-z0-9]{80}',
  'sendgrid-key': String.raw`SG\.[\w-]{22}\.[\w-]{43}`,
  'digitalocean-token': 'do[opr]_v1_[0-9a-f]{64}',
  'shopify-token': 'shp(?:at|ca|pa|ss)_[0-9a-fA-F]{32}',
  'vault-token': String.raw`hv[sbr]\.[\w-]{24,}`,
  'databricks-token': `dapi[0-9a-f]{32}${END}`,
  'grafana-token': 'glsa_[A-Za-z0-9]{32}_[0-9a-f]{8}',
  'linear-key': 'lin_api_[A-Za-z0-9]{40}',
  'atlassian-token': String.raw`ATATT3[\w=-]{100,}`,
  'age-key': 'AGE-SECRET-KEY-1[A-Z0-9]{58}',
};
