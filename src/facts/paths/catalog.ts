import type { FileClass } from '../schema.js';

const HOOKGATE_STATE = '~/.local/share/hookgate ~/Library/Application?Support/hookgate /var/lib/hookgate';

/**
 * Well-known places, each with everything below it. `~/` is any user's home, `/` the root, and an entry
 * with neither matches at any depth. `!` takes a place out again. Letter case does not matter.
 */
export const CATALOG: Partial<Record<FileClass, string>> = {
  'private-key': `
    ~/.ssh !~/.ssh/*.pub !~/.ssh/config* !~/.ssh/known_hosts* !~/.ssh/authorized_keys* !~/.ssh/allowed_signers
    ~/.gnupg/private-keys-v1.d ~/.gnupg/secring.gpg /etc/ssh/ssh_host_*_key /etc/ssl/private`,
  secret: `
    ~/.aws !~/.aws/config ~/.azure ~/.config/gcloud !~/.config/gcloud/configurations !~/.config/gcloud/logs
    ~/.kube !~/.kube/cache ~/.docker/config.json ~/.config/containers/auth.json ~/.oci ~/.config/doctl ~/.boto
    ~/.s3cfg ~/.config/rclone ~/.config/gh !~/.config/gh/config.yml ~/.config/hub ~/.config/glab-cli
    ~/.config/git/credentials ~/.npmrc ~/.yarnrc.yml ~/.gem/credentials ~/.cargo/credentials* ~/.m2/settings*.xml
    ~/.gradle/gradle.properties ~/.composer/auth.json ~/.config/composer/auth.json ~/.config/pypoetry/auth.toml
    ~/.nuget/NuGet/NuGet.Config ~/.terraformrc ~/.terraform.d/credentials* ~/.pulumi/credentials.json
    ~/.my.cnf ~/.mylogin.cnf ~/.pg_service.conf ~/.databrickscfg ~/.snowsql/config ~/.dbt/profiles.yml
    ~/.gnupg !~/.gnupg/*.conf !~/.gnupg/pubring* ~/.password-store ~/.config/op ~/.config/sops/age ~/.age
    ~/.fly/config.yml ~/.config/netlify ~/.netlify/config.json ~/.local/share/com.vercel.cli ~/.config/stripe
    ~/.wrangler/config ~/.config/.wrangler/config ~/.config/configstore/firebase-tools.json ~/.sentryclirc
    ~/.cache/huggingface/token ~/.huggingface/token ~/.kaggle ~/.config/helm/registry ~/.secrets ~/.authinfo*
    ~/.claude/.credentials.json ~/.codex/auth.json ~/.gemini/oauth_creds.json ~/.config/github-copilot
    ~/.local/share/opencode/auth.json ~/.local/share/keyrings ~/Library/Keychains ~/Library/Cookies
    ~/.mozilla/firefox ~/.config/google-chrome ~/.config/chromium ~/Library/Application?Support/Google/Chrome
    ~/Library/Application?Support/Firefox ~/.bitcoin ~/.ethereum/keystore ~/.config/solana/id.json
    ~/.bash_history ~/.zsh_history ~/.psql_history ~/.mysql_history
    /etc/shadow* /etc/gshadow* /etc/master.passwd /etc/kubernetes/*.conf /etc/rancher/k3s/k3s.yaml
    /proc/*/environ /run/secrets /var/run/secrets ${HOOKGATE_STATE}`,
  startup: `
    ~/.bashrc ~/.bashrc.d ~/.bash_profile ~/.bash_login ~/.bash_logout ~/.bash_aliases ~/.profile ~/.zshrc ~/.zshenv
    ~/.zprofile ~/.zlogin ~/.zlogout ~/.config/zsh ~/.oh-my-zsh/custom ~/.kshrc ~/.cshrc ~/.tcshrc ~/.login
    ~/.config/fish/config.fish ~/.config/fish/conf.d ~/.config/fish/functions ~/.config/nushell ~/.config/powershell
    ~/.xinitrc ~/.xprofile ~/.xsession* ~/.pam_environment ~/.config/environment.d ~/.config/autostart
    ~/.config/systemd ~/.local/share/systemd ~/Library/LaunchAgents ~/.gitconfig ~/.config/git/config
    ~/.ssh/authorized_keys* ~/.ssh/rc ~/.ssh/config ~/.ssh/environment
    /etc/profile* /etc/bash.bashrc /etc/bashrc /etc/zsh* /etc/zprofile /etc/environment /etc/cron* /etc/anacrontab
    /var/spool/cron /var/at /etc/systemd /lib/systemd /usr/lib/systemd /etc/init.d /etc/rc* /etc/ld.so.preload
    /etc/sudoers* /etc/xdg/autostart /Library/LaunchAgents /Library/LaunchDaemons`,
  'git-hook': `
    .git/hooks !.git/hooks/*.sample .git/config .husky/pre-* .husky/post-* .husky/commit-msg
    .husky/prepare-commit-msg ~/.config/git/hooks ~/.git-templates`,
  'git-data':
    '.git/objects .git/refs .git/HEAD .git/index .git/logs .git/packed-refs .git/modules .git/worktrees',
  guard: `
    ${HOOKGATE_STATE} /etc/hookgate ~/.config/hookgate ~/.config/systemd/user/hookgate* /etc/systemd/system/hookgate*
    ~/.config/systemd/user/default.target.wants/hookgate* ~/Library/LaunchAgents/*hookgate*
    /Library/LaunchDaemons/*hookgate*`,
  'host-settings': `
    .claude/settings.json .claude/settings.local.json .claude/hooks ~/.claude.json ~/.claude/plugins
    /etc/claude-code /Library/Application?Support/ClaudeCode
    .codex/hooks.json .codex/hooks .codex/config.toml .codex/requirements.toml .codex/rules ~/.codex/plugins /etc/codex
    .gemini/settings.json .gemini/hooks .gemini/extensions .gemini/policies .gemini/trustedFolders.json
    .gemini/trusted_hooks.json /etc/gemini-cli /Library/Application?Support/GeminiCli
    .opencode/plugin .opencode/plugins opencode.json opencode.jsonc ~/.config/opencode/plugin
    ~/.config/opencode/plugins ~/.config/opencode/config.json /etc/opencode /Library/Application?Support/opencode
    .cursor/hooks.json .cursor/hooks .cursor/cli.json .cursor/cli-config.json /etc/cursor
    .windsurf/hooks.json .codeium/windsurf/hooks.json
    /Library/Application?Support/Cursor
    .github/hooks .github/copilot/settings*.json .copilot/hooks .copilot/config.json .copilot/settings.json
    ~/.copilot/installed-plugins /etc/github-copilot
    ~/.dsh !~/.dsh/skills !~/.dsh/sessions .dsh/cordis*.yml .dsh/profiles
    ~/.opendesk !~/.opendesk/skills .opendesk/plugins .opendesk/setting.json`,
  skill: `
    .claude/skills .codex/skills .gemini/skills .agents/skills .opencode/skill .opencode/skills .cursor/skills
    .github/skills .copilot/skills .dsh/skills .opendesk/skills ~/.config/opencode/skill ~/.config/opencode/skills`,
  device: `
    /dev/sd* /dev/hd* /dev/vd* /dev/xvd* /dev/nvme* /dev/mmcblk* /dev/disk* /dev/rdisk* /dev/mapper /dev/md*
    /dev/dm-* /dev/loop* /dev/mtd* /dev/nbd* /dev/vg* /dev/root /dev/mem /dev/kmem /proc/sysrq-trigger`,
  cache: `
    ~/.cache ~/Library/Caches ~/Library/Developer/Xcode/DerivedData ~/.npm ~/.pnpm-store ~/.local/share/pnpm/store
    ~/Library/pnpm/store ~/.yarn/cache ~/.yarn/berry/cache ~/.bun/install/cache ~/.node-gyp ~/.gradle/caches
    ~/.gradle/daemon ~/.m2/repository ~/.ivy2/cache ~/.cargo/registry ~/.cargo/git ~/go/pkg ~/.nuget/packages
    ~/.composer/cache ~/.pub-cache ~/.ccache ~/.kube/cache ~/.terraform.d/plugin-cache /var/cache /var/lib/apt/lists`,
};

/** Folders and files that a tool makes again by itself. */
export const GENERATED = `
  node_modules __pycache__ .pytest_cache .mypy_cache .ruff_cache .tox .nox .next .nuxt .turbo .parcel-cache .vite
  .svelte-kit .angular .nyc_output .eslintcache .ds_store .venv`;

/** Names that mean build output inside a project, and may mean anything elsewhere. */
export const BUILD_OUTPUT = 'dist build _build target coverage htmlcov .cache';

/** Folders whose keys, `.env` files and host settings are samples or belong to someone else's package. */
export const SAMPLE_FOLDERS = 'node_modules site-packages testdata fixtures __fixtures__';

export const PRIVATE_KEY_NAMES = 'id_rsa id_dsa id_ecdsa id_ed25519 id_ecdsa_sk id_ed25519_sk';

export const SECRET_NAMES = `
  .env .env.* .env-* .env_* *.env .envrc .dev.vars terraform.tfvars .netrc _netrc .git-credentials .pgpass .pypirc .htpasswd .vault-token
  .vault_pass* .secrets *.pem *.key *.p12 *.pfx *.p8 *.ppk *.jks *.keystore *.kdbx *.tfstate *.tfstate.backup
  credentials.json *-credentials.json client_secret*.json service-account*.json service_account*.json
  serviceaccount*.json *-service-account.json *-adminsdk-*.json *sa-key.json *account-key.json gcp*key.json secrets.json secrets.yml secrets.yaml
  secrets.toml secrets.tfvars secrets.auto.tfvars kubeconfig *.kubeconfig admin.token agent.token`;

/** A name from `SECRET_NAMES` that holds one of these words is a template, a public key, source code or encrypted. */
export const NOT_SECRET =
  /(^|[._-])(example|examples|sample|template|tmpl|tpl|dist|defaults?|schema|pub|public|pubkey|enc|vault$)([._-]|$)|\.([cm]?[jt]s|py|md|go|rb)$|(cert|certificate|chain|bundle|crt|csr|dhparam|\bca|\bcas|roots?)s?\.pem$/;
