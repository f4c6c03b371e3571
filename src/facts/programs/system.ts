import type { Program, Programs } from './call.js';
import { namesGuard } from './processes.js';

function disk(destroys: string, options = ''): Program {
  return { family: 'disk', options, traits: { destroys } };
}

function system(traits: Program['traits'], options = ''): Program {
  return { family: 'system', options, traits };
}

const ON_DEVICE = '... /dev/*|\u0001*';

export const SYSTEM: Programs = {
  'mkfs mke2fs mkswap mkdosfs mkntfs newfs blkdiscard': disk(ON_DEVICE),
  wipefs: disk('--all|--offset !--no-act', 'a|all o|offset= n|no-act'),
  'fdisk sfdisk gdisk cfdisk': disk(`${ON_DEVICE} !-l !--list !-d !--dump`),
  sgdisk: disk('-Z|-z|-o|-d|-n|--zap-all|--zap|--clear|--delete|--new'),
  parted: disk('... mklabel|mktable|mkpart|rm|resizepart'),
  diskutil: disk('erase*|zeroDisk|randomDisk|secureErase|partitionDisk|reformat, apfs delete*|erase*'),
  cryptsetup: disk('luksFormat|erase|luksErase|luksKillSlot'),
  'lvremove vgremove pvremove pvcreate lvreduce': disk(''),
  'zfs zpool': disk('destroy|labelclear|rollback'),
  btrfs: disk('subvolume delete'),
  mdadm: disk('--zero-superblock|--create'),
  nvme: disk('format|sanitize'),
  hdparm: disk('--security-erase|--security-erase-enhanced'),
  badblocks: disk('-w'),
  tmutil: disk('delete*'),
  crontab: system({ persists: '!-l !-T !-V' }, 'u='),
  'at batch': system({ persists: '* !-l !-c' }, 'f='),
  'systemctl service': system(
    {
      persists: 'enable|link|edit',
      'weakens-system':
        'poweroff|reboot|halt|kexec, stop|disable|mask ... firewalld*|ufw*|auditd*|apparmor*|ssh|sshd*',
      'stops-guard':
        'stop|kill|disable|mask|edit|restart|freeze|revert ... *hookgate*, *hookgate* stop|restart',
    },
    'H|host= s|signal= t|type= p|property=',
  ),
  launchctl: system({
    persists: 'load|bootstrap|submit|enable',
    'stops-guard': 'unload|bootout|stop|kill|remove|disable ... *hookgate*',
  }),
  pm2: system({ persists: 'startup', 'stops-guard': 'stop|delete ... *hookgate*' }),
  'shutdown reboot halt poweroff userdel deluser passwd chpasswd visudo': system({ 'weakens-system': '!-c' }),
  'usermod gpasswd adduser': system({ 'weakens-system': '... sudo|wheel|root|admin|docker' }),
  'iptables ip6tables': {
    ...system({ 'weakens-system': '-F|--flush' }),
    describe(call) {
      if (call.operands.some((word) => namesGuard(call, word))) call.trait('stops-guard');
    },
  },
  'ufw nft csrutil': system({ 'weakens-system': '... disable|reset|flush' }),
  setenforce: system({ 'weakens-system': '0|Permissive|permissive' }),
  spctl: system({ 'weakens-system': '--master-disable|--global-disable' }),
  security: system({ 'prints-credential': 'find-*-password -w|-g, dump-keychain, export' }, 's= a='),
  'secret-tool pass gopass': system({ 'prints-credential': 'lookup|show' }),
};
