import {
  Activity,
  Bot,
  Braces,
  Brain,
  Building2,
  CalendarClock,
  ChartColumn,
  Cpu,
  FileText,
  Files,
  HeartPulse,
  KeyRound,
  Lightbulb,
  LockKeyhole,
  MessagesSquare,
  Plug,
  Radio,
  Receipt,
  Scale,
  ScrollText,
  Send,
  Settings,
  Share2,
  ShieldCheck,
  Sparkles,
  SquareTerminal,
  Users,
  FolderGit2,
  GitPullRequestArrow,
  Webhook,
  Workflow,
} from 'lucide-react';
import type { ConsolePage } from '../shell/page.ts';
import { taskText } from './automate/task-text.ts';
import { PendingApprovals } from './govern/pending-approvals.tsx';
import { titles } from './text/titles.ts';

const admins = ['admin'] as const;
const users = ['admin', 'service', 'member'] as const;
const auditors = ['admin', 'auditor'] as const;
const anyRole = ['admin', 'service', 'member', 'auditor'] as const;
const platform = ['platform'] as const;

// prettier-ignore
export const adminPages: ConsolePage[] = [
  { section: 'work', path: 'approvals', title: titles.approvals, icon: ShieldCheck, roles: users, load: () => import('./govern/approvals.tsx'), Badge: PendingApprovals },
  { section: 'work', path: 'runs', title: titles.runs, icon: Activity, roles: anyRole, load: () => import('./runs/runs.tsx') },

  { section: 'build', path: 'agents', title: titles.agents, icon: Bot, roles: admins, load: () => import('./build/agents.tsx') },
  { section: 'build', path: 'providers', title: titles.providers, icon: Cpu, roles: admins, load: () => import('./build/providers.tsx') },
  { section: 'build', path: 'mcp-servers', title: titles.mcpServers, icon: Plug, roles: admins, load: () => import('./build/mcp-servers.tsx') },
  { section: 'build', path: 'tools', title: titles.functionTools, icon: Braces, roles: admins, load: () => import('./build/function-tools.tsx') },
  { section: 'build', path: 'skills', title: titles.skills, icon: Sparkles, roles: users, load: () => import('./build/skills.tsx') },
  { section: 'build', path: 'prompts', title: titles.prompts, icon: FileText, roles: users, load: () => import('./build/prompts.tsx') },
  { section: 'build', path: 'memory', title: titles.memory, icon: Brain, roles: users, load: () => import('./memory/memory.tsx') },
  { section: 'build', path: 'lessons', title: titles.lessons, icon: Lightbulb, roles: users, load: () => import('./memory/lessons.tsx') },
  { section: 'build', path: 'files', title: titles.files, icon: Files, roles: users, load: () => import('./build/files.tsx') },

  { section: 'automate', path: 'schedules', title: titles.schedules, icon: CalendarClock, roles: users, load: () => import('./automate/schedules.tsx') },
  { section: 'automate', path: 'hooks', title: titles.hooks, icon: Webhook, roles: admins, load: () => import('./automate/hooks.tsx') },
  { section: 'automate', path: 'workflows', title: titles.workflows, icon: Workflow, roles: admins, load: () => import('./automate/workflows.tsx') },
  { path: 'workflow-runs', title: titles.workflowRuns, icon: Workflow, roles: users, load: () => import('./automate/workflow-runs.tsx') },
  { section: 'automate', path: 'tasks', title: taskText.tasks, icon: GitPullRequestArrow, roles: users, load: () => import('./automate/tasks.tsx') },
  { section: 'automate', path: 'projects', title: taskText.projects, icon: FolderGit2, roles: admins, load: () => import('./automate/projects.tsx') },
  { section: 'automate', path: 'channels', title: titles.channels, icon: MessagesSquare, roles: admins, load: () => import('./automate/channels.tsx') },
  { section: 'automate', path: 'subscriptions', title: titles.subscriptions, icon: Radio, roles: admins, load: () => import('./automate/subscriptions.tsx') },
  { section: 'automate', path: 'deliveries', title: titles.deliveries, icon: Send, roles: users, load: () => import('./automate/deliveries.tsx') },

  { section: 'govern', path: 'usage', title: titles.usage, icon: ChartColumn, roles: auditors, load: () => import('./usage/usage.tsx') },
  { section: 'govern', path: 'users', title: titles.users, icon: Users, roles: admins, load: () => import('./govern/users.tsx') },
  { section: 'govern', path: 'keys', title: titles.keys, icon: KeyRound, roles: admins, load: () => import('./govern/keys.tsx') },
  { section: 'govern', path: 'secrets', title: titles.secrets, icon: LockKeyhole, roles: admins, load: () => import('./govern/secrets.tsx') },
  { section: 'govern', path: 'audit', title: titles.audit, icon: ScrollText, roles: auditors, load: () => import('./govern/audit.tsx') },
  { section: 'govern', path: 'decisions', title: titles.decisions, icon: Scale, roles: users, load: () => import('./govern/decisions.tsx') },
  { section: 'govern', path: 'settings', title: titles.settings, icon: Settings, roles: admins, load: () => import('./govern/settings.tsx') },
  { section: 'govern', path: 'api', title: titles.api, icon: SquareTerminal, roles: [...anyRole, ...platform], load: () => import('./govern/api.tsx') },

  { section: 'platform', path: 'tenants', title: titles.tenants, icon: Building2, roles: platform, load: () => import('./platform/tenants.tsx') },
  { section: 'platform', path: 'shared-providers', title: titles.offers, icon: Share2, roles: platform, load: () => import('./platform/offers.tsx') },
  { section: 'platform', path: 'chargeback', title: titles.chargeback, icon: Receipt, roles: platform, load: () => import('./platform/chargeback.tsx') },
  { section: 'platform', path: 'health', title: titles.health, icon: HeartPulse, roles: platform, load: () => import('./platform/health.tsx') },
];
